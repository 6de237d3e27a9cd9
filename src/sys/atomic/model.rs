//! Runs two threads of the real code under loom, which tries what the memory model lets them see.
//!
//! It sees the atomics of this module and of `cell`. What is made without them, as a new node's
//! plain fields are, counts as seen by all at once. loom runs its threads on the caller's, so they
//! share their thread-local values.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, Location};
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed};

use loom::sync::atomic::AtomicU64;
use rustc_hash::FxHashMap;

/// loom forgets a cell's values before these.
const REMEMBERED_STORES: u32 = 6;
const STACK_WORDS: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Schedules {
    /// The second thread only reads. Then one order of the two is as good as all, since a load may
    /// see any earlier store that nothing rules out.
    OneWriter,
    /// Those in which the threads are interrupted at most so often.
    Preemptions(usize),
}

/// Two threads that share a state. What they found is judged when both have ended.
pub trait Scenario: Copy + Send + Sync + 'static {
    /// Each costs time in every execution.
    const MOST_ATOMICS: usize = 32;

    type State;
    type Found;

    fn schedules(self) -> Schedules;
    fn set_up(self) -> Self::State;
    fn first(self, state: &Self::State);
    fn second(self, state: &Self::State) -> Self::Found;
    fn judge(self, state: &Self::State, found: Self::Found) -> Result<(), String>;
}

struct Place {
    cell: usize,
    /// A cell is made before its atomic is known, and so holds the bits that differ from these.
    first: u64,
    latest: u64,
    stores: u32,
}

struct Execution {
    schedules: Schedules,
    cells: Vec<Rc<AtomicU64>>,
    used: usize,
    places: FxHashMap<usize, Place>,
}

thread_local! {
    /// It has no destructor, so the allocator may ask at any time.
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    static EXECUTION: RefCell<Option<Execution>> = const { RefCell::new(None) };
    /// The file and the line whose orderings count as relaxed.
    static WEAKENED: Cell<Option<(&'static str, u32)>> = const { Cell::new(None) };
    static COUNT: Cell<usize> = const { Cell::new(0) };
    static HAS_FORGOTTEN: Cell<bool> = const { Cell::new(false) };
}

pub fn is_running() -> bool {
    IS_RUNNING.get() && !std::thread::panicking()
}

/// Lets the other thread run, if this is a model. A lock's holder is some thread outside it.
#[track_caller]
pub fn yields() -> bool {
    let yields = is_running() && Location::caller().file() != "src/sys/lock.rs";
    yields.then(loom::thread::yield_now).is_some()
}

#[track_caller]
pub(super) fn in_force(order: Ordering) -> Ordering {
    let caller = Location::caller();
    match WEAKENED.get() == Some((caller.file(), caller.line())) {
        true => Relaxed,
        false => order,
    }
}

pub(super) struct Shadow {
    address: usize,
    first: u64,
    cell: Rc<AtomicU64>,
}

impl Shadow {
    pub fn of(address: usize, value: impl FnOnce() -> u64) -> Option<Self> {
        let value = is_running().then(value)?;
        EXECUTION.with_borrow_mut(|execution| {
            let it = execution.as_mut()?;
            // Another value means that another atomic has taken the address.
            if (it.places.get(&address)).is_none_or(|place| place.latest != value) {
                let place = Place {
                    cell: it.used,
                    first: value,
                    latest: value,
                    stores: 0,
                };
                it.places.insert(address, place);
                it.used += 1;
            }
            let place = &it.places[&address];
            Some(Self {
                address,
                first: place.first,
                cell: it.cells.get(place.cell).expect("too many atomics").clone(),
            })
        })
    }

    fn with_place<R>(&self, work: impl FnOnce(&mut Place, Schedules) -> R) -> R {
        EXECUTION.with_borrow_mut(|execution| {
            let it = execution.as_mut().unwrap();
            work(it.places.get_mut(&self.address).unwrap(), it.schedules)
        })
    }

    fn note_store(&self, value: u64) {
        self.with_place(|place, _| {
            (place.latest, place.stores) = (value, place.stores + 1);
            HAS_FORGOTTEN.set(HAS_FORGOTTEN.get() || place.stores > REMEMBERED_STORES);
        });
    }

    pub fn load(&self, order: Ordering) -> u64 {
        self.cell.load(order) ^ self.first
    }

    pub fn store(&self, value: u64, order: Ordering) {
        // A reader that sees it could as well have seen the one before.
        if self.with_place(|place, all| all == Schedules::OneWriter && place.latest == value) {
            return;
        }
        self.cell.store(value ^ self.first, order);
        self.note_store(value);
    }

    /// The old value and the new one; or the old one, if that is left.
    pub fn update(
        &self,
        [order, if_left]: [Ordering; 2],
        mut change: impl FnMut(u64) -> Option<u64>,
    ) -> Result<(u64, u64), u64> {
        let mut new = 0;
        let old = self.cell.fetch_update(order, if_left, |old| {
            new = change(old ^ self.first)?;
            Some(new ^ self.first)
        });
        let old = old.map_err(|old| old ^ self.first)? ^ self.first;
        self.note_store(new);
        Ok((old, new))
    }
}

struct Fault(String);

fn spawn<R: 'static>(work: impl FnOnce() -> R + 'static) -> impl FnOnce() -> R {
    struct OnThisThread<T>(T);
    // SAFETY: all of loom's threads run on the caller's, one at a time.
    unsafe impl<T> Send for OnThisThread<T> {}

    let work = OnThisThread(work);
    let thread = (loom::thread::Builder::new().stack_size(STACK_WORDS))
        .spawn(move || OnThisThread({ work }.0()))
        .unwrap();
    || thread.join().unwrap().0
}

fn execute<S: Scenario>(scenario: S) -> Result<(), String> {
    let state = Rc::new(scenario.set_up());
    EXECUTION.set(Some(Execution {
        schedules: scenario.schedules(),
        cells: Vec::from_iter((0..S::MOST_ATOMICS).map(|_| Rc::default())),
        used: 0,
        places: FxHashMap::default(),
    }));
    IS_RUNNING.set(true);
    let shared = state.clone();
    let second = spawn(move || scenario.second(&shared));
    scenario.first(&state);
    let found = second();
    let verdict = panic::catch_unwind(AssertUnwindSafe(|| scenario.judge(&state, found)));
    IS_RUNNING.set(false);
    verdict.unwrap_or_else(|_| Err("what was found made the judge panic".into()))
}

/// How many executions there are, or the fault of the first that has one.
fn explore(scenario: impl Scenario) -> Result<usize, String> {
    let mut model = loom::model::Builder::new();
    model.max_branches = 10_000;
    model.preemption_bound = Some(match scenario.schedules() {
        Schedules::OneWriter => 0,
        Schedules::Preemptions(most) => most,
    });
    COUNT.set(0);
    HAS_FORGOTTEN.set(false);
    let each = move || {
        COUNT.set(COUNT.get() + 1);
        // loom stops only for a panic.
        if let Err(fault) = spawn(move || execute(scenario))() {
            panic::resume_unwind(Box::new(Fault(fault)));
        }
    };
    let result = panic::catch_unwind(AssertUnwindSafe(|| model.check(each)));
    IS_RUNNING.set(false);
    match result {
        Ok(()) => Ok(COUNT.get()),
        Err(cause) => match cause.downcast::<Fault>() {
            Ok(fault) => Err(fault.0),
            Err(other) => panic::resume_unwind(other),
        },
    }
}

#[track_caller]
pub fn assert_holds(scenario: impl Scenario) {
    assert_holds_as_far_as_tried(scenario);
    assert!(!HAS_FORGOTTEN.get(), "too many stores to one atomic");
}

/// For a scenario that may store to an atomic more often than loom remembers.
#[track_caller]
pub fn assert_holds_as_far_as_tried(scenario: impl Scenario) {
    match explore(scenario) {
        Ok(count) => println!("{count} executions"),
        Err(fault) => panic!("in execution {}: {fault}", COUNT.get()),
    }
}

/// The scenario fails if the orderings on the line where `text` starts are relaxed.
#[track_caller]
pub fn assert_needs(scenario: impl Scenario, file: &'static str, text: &str) {
    let source = std::fs::read_to_string(file).unwrap();
    let [(start, _)] = Vec::from_iter(source.match_indices(text))[..] else {
        panic!("{file} does not have {text:?} once");
    };
    WEAKENED.set(Some((
        file,
        source[..start].matches('\n').count() as u32 + 1,
    )));
    let result = explore(scenario);
    WEAKENED.set(None);
    assert!(result.is_err(), "it holds without {text:?} in {file}");
}
