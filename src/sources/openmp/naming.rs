//! The timer for a construct at an address, and its name, which is found when it is first read.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau_format::names::openmp::{self, GROUP, NESTED};
use tau_preload_table::openmp::Wait;
use tau_symbols::{Frames, spelling, without_region};

use crate::measure::Timer;
use crate::measure::names::{Description, groups, registry};
use crate::settings;
use crate::sources::functions::{self, CodePlace as Place};
use crate::symbols::Module;
use crate::symbols::walk::{self, CallSite};
use crate::sys::guard;
use crate::sys::lock::{OUTPUT, Shared};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Region,
    Work,
    ClosingBarrier,
    Task,
    Wait(Wait),
}

/// How a construct is known.
#[derive(Clone, Copy)]
pub enum Code {
    /// The function that the compiler has made of it.
    Body(usize),
    /// Where a call of the runtime returns to, and a test for the function that it called.
    Call(usize, IsCallee),
}

#[derive(Clone, Copy)]
pub enum IsCallee {
    At(usize),
    /// It is in the module that has this address, or stands in for one that is.
    Beside(usize),
    /// As that, and has one of these names. A call that cannot be shown to is not measured.
    Named(usize, &'static [&'static std::ffi::CStr]),
}

/// A region's place, and whether it is nested.
type Region = (Place, bool);

struct Unnamed {
    timer: &'static Timer,
    kind: Kind,
    place: Place,
    region: Option<Region>,
}

#[derive(Default)]
struct State {
    unnamed: Vec<Unnamed>,
    /// By the hash of the timer for its work.
    regions: FxHashMap<u32, Region>,
    /// How many timers that may nest have been given each name.
    copies: FxHashMap<String, u32>,
}

static STATE: Shared<State> = Shared::new(State {
    unnamed: Vec::new(),
    regions: FxHashMap::with_hasher(FxBuildHasher),
    copies: FxHashMap::with_hasher(FxBuildHasher),
});
static ANY_UNNAMED: AtomicBool = AtomicBool::new(false);

impl Kind {
    fn text(self) -> &'static str {
        match self {
            Self::Region => openmp::REGION,
            Self::Work => openmp::WORK,
            Self::ClosingBarrier => openmp::CLOSING_BARRIER,
            Self::Task => openmp::TASK,
            Self::Wait(Wait::Barrier) => "OpenMP_Sync_Region_Barrier",
            Self::Wait(Wait::ExplicitBarrier) => "OpenMP_Sync_Region_Barrier_Explicit",
            Self::Wait(Wait::WorkshareBarrier) => "OpenMP_Sync_Region_Barrier_Implicit_Workshare",
            Self::Wait(Wait::RuntimesBarrier) => "OpenMP_Sync_Region_Barrier_Implementation",
            Self::Wait(Wait::Taskwait) => "OpenMP_Sync_Region_Taskwait",
            Self::Wait(Wait::Taskgroup) => "OpenMP_Sync_Region_Taskgroup",
            Self::Wait(Wait::Lock) => "OpenMP_Sync_Lock",
            Self::Wait(Wait::Critical) => "OpenMP_Sync_Critical",
            Self::Wait(Wait::Atomic) => "OpenMP_Sync_Atomic",
            Self::Wait(Wait::Ordered) => "OpenMP_Sync_Ordered",
        }
    }

    /// From 1 to 31.
    #[inline(always)]
    fn number(self) -> usize {
        match self {
            Self::Region => 1,
            Self::Work => 2,
            Self::ClosingBarrier => 3,
            Self::Task => 4,
            Self::Wait(wait) => 5 + wait as usize,
        }
    }

    /// Whether a call may run inside another of its kind and name.
    fn may_nest(self) -> bool {
        matches!(
            self,
            Self::Task | Self::Wait(Wait::Taskwait | Wait::Taskgroup)
        )
    }

    /// The figures of a region need each of its barriers timed.
    fn may_be_throttled(self) -> bool {
        use Wait::{Atomic, Critical, Lock, Taskgroup, Taskwait};
        matches!(
            self,
            Self::Task | Self::Wait(Taskwait | Taskgroup | Lock | Critical | Atomic)
        )
    }
}

/// `around` stands for the region that the thread is in. The code is running on this thread.
#[inline(always)]
pub fn timer(kind: Kind, code: Code, around: Option<&'static Timer>) -> Option<&'static Timer> {
    let (Code::Body(address) | Code::Call(address, _)) = code;
    let region = match kind {
        Kind::Wait(_) => around.map_or(0, |timer| timer.hash as usize + 1),
        Kind::Task => 0,
        _ => around.is_some().into(),
    };
    let key = region << 5 | kind.number();
    let timer = functions::timer_at(address, key).or_else(|| learn(kind, code, around, key))?;
    timer.has_flag(Timer::INSERTED).then_some(timer)
}

#[cold]
#[inline(never)]
fn learn(
    kind: Kind,
    code: Code,
    around: Option<&'static Timer>,
    key: usize,
) -> Option<&'static Timer> {
    guard::call(|| {
        let (Code::Body(address) | Code::Call(address, _)) = code;
        // SAFETY: the code is running on this thread.
        let own = unsafe {
            // So the timer is forgotten when the module is closed.
            functions::file_place(address);
            place_of(code)
        };
        let around = around.and_then(|it| STATE.with(|state| state.regions.get(&it.hash).cloned()));
        let timer = match (own, &around) {
            (Some(Some(place)), _) => register(kind, place, around),
            // The runtime has called itself, or a body has ended in a jump to it.
            (Some(None), Some((place, _))) => register(kind, place.clone(), around),
            // The root is no timer of ours, and so stands for none.
            _ => registry::root(),
        };
        functions::set_timer_at(address, key, timer);
        Some(timer)
    })
}

/// `None` if it is not to be measured, and `Some(None)` if it is in the runtime's code.
///
/// # Safety
/// The code is running on this thread.
#[inline(never)]
unsafe fn place_of(code: Code) -> Option<Option<Place>> {
    let site = match code {
        Code::Body(body) => CallSite::In(body),
        // SAFETY: the caller vouches for it, and the runtime is running too.
        Code::Call(returns_to, callee) => unsafe {
            let (IsCallee::At(anchor) | IsCallee::Beside(anchor) | IsCallee::Named(anchor, _)) =
                callee;
            let (runtime, returns_to) = (
                Module::running(anchor)?,
                functions::through_landing(returns_to),
            );
            if runtime.holds(returns_to) {
                return (!matches!(callee, IsCallee::Named(..))).then_some(None);
            }
            let is_stand_in =
                |address| Module::containing(address).is_some_and(|it| is_preload(&it));
            let is_callee = |address| match callee {
                IsCallee::At(function) => address == function,
                IsCallee::Beside(_) => runtime.holds(address) || is_stand_in(address),
                IsCallee::Named(_, names) => {
                    names.iter().any(|it| runtime.export(it) == Some(address))
                }
            };
            match (walk::call_site(returns_to, &is_callee), callee) {
                (CallSite::In(_) | CallSite::Unsure(_), IsCallee::Named(..)) => return None,
                (site, _) => site,
            }
        },
    };
    // SAFETY: it is of a function that is running, or has jumped to one that is.
    Some(Some(unsafe { Place::of(site) }))
}

fn is_preload(module: &Module) -> bool {
    module.export(c"Tau_openmp_attach").is_some()
}

fn description(name: &str) -> Description<'_> {
    Description {
        mask: groups::DEFAULT,
        groups: GROUP.as_bytes(),
        ..Description::named(name.as_bytes())
    }
}

fn register(kind: Kind, place: Place, around: Option<Region>) -> &'static Timer {
    let region = match kind {
        Kind::Task => None,
        Kind::Wait(_) => around,
        _ => Some((place.clone(), around.is_some())),
    };
    let spelt = |place: &Place| Spelt::by_address(place);
    let name = name(
        kind,
        &spelt(&place),
        region.as_ref().map(|it| (spelt(&it.0), it.1)),
    );
    let (timer, is_new) = registry::find_or_add(&description(&name));
    timer.set_flag(Timer::INSERTED);
    // Without samples, a task's time would pass for a wait, and a lock's for work.
    if !kind.may_be_throttled() || settings::get().sampling.is_none() {
        timer.set_flag(Timer::NEVER_THROTTLED);
    }
    STATE.with(|state| {
        if kind == Kind::Work {
            state
                .regions
                .extend(region.clone().map(|region| (timer.hash, region)));
        }
        if is_new {
            state.unnamed.push(Unnamed {
                timer,
                kind,
                place,
                region,
            });
            ANY_UNNAMED.store(true, Release);
        }
    });
    timer
}

#[derive(Clone)]
struct Spelt {
    /// `function:line`, or whatever else tells it from other places.
    label: String,
    file: String,
    line: u32,
}

impl Spelt {
    fn by_address(place: &Place) -> Self {
        let address = match &place.code {
            Some(code) => format!("{}+{:#x}", code.path.display(), code.offset),
            None => format!("{:#x}", place.address),
        };
        Self {
            label: address.clone(),
            file: address,
            line: 0,
        }
    }

    fn of(place: &Place, frames: &Frames) -> Option<Self> {
        let code = place.code.as_ref()?;
        let address = frames.address_of(code.offset)?;
        let (function, file, line) = match frames.definition(address) {
            Some(defined) if place.is_functions_start => {
                let module = || (code.path.display().to_string(), 0);
                let (file, line) = defined.place.unwrap_or_else(module);
                (defined.function, spelling::of(file.as_ref()), line)
            }
            _ => {
                let frame = frames.at(address).into_iter().next()?;
                (frame.function, frame.file, frame.line)
            }
        };
        let label = match line {
            0 if place.is_functions_start => function,
            0 => format!("{function}:{address:#x}"),
            _ => format!("{}:{line}", without_region(&function)),
        };
        Some(Self { label, file, line })
    }
}

fn name(kind: Kind, place: &Spelt, region: Option<(Spelt, bool)>) -> String {
    let (label, is_nested) = region
        .as_ref()
        .map_or((&place.label, false), |it| (&it.0.label, it.1));
    let (kind, mark) = (kind.text(), if is_nested { NESTED } else { "" });
    format!(
        "{kind} {label}{mark} [{{{}}} {{{},0}}]",
        place.file, place.line
    )
}

impl State {
    /// A compiler may copy a pragma's code. Rows of one name are added up, which would count a copy
    /// that runs inside another twice. So the later copies get a number, in place of the column.
    fn tell_apart(&mut self, name: &mut String) {
        let earlier = self.copies.entry(name.clone()).or_default();
        name.replace_range(name.len() - "0}]".len().., &format!("{earlier}}}]"));
        *earlier += 1;
    }
}

/// Names the timers that have been made since the last time. Call it before reading labels.
pub fn name_pending() {
    if !ANY_UNNAMED.load(Acquire) {
        return;
    }
    // A second reader waits here until the names are in place; probes do not.
    let _held = OUTPUT.hold();
    let unnamed = STATE
        .try_with(|state| std::mem::take(&mut state.unnamed))
        .unwrap_or_default();
    let places =
        (unnamed.iter()).flat_map(|it| [Some(&it.place), it.region.as_ref().map(|it| &it.0)]);
    let places = Vec::from_iter(places.flatten());
    let found = Place::describe_all(&places, Spelt::of)
        .into_iter()
        .zip(&places);
    let mut spelt = found.map(|(spelt, place)| spelt.unwrap_or_else(|| Spelt::by_address(place)));
    for one in &unnamed {
        let Some(own) = spelt.next() else { break };
        let region = (one.region.as_ref()).and_then(|region| Some((spelt.next()?, region.1)));
        let mut name = name(one.kind, &own, region);
        if one.kind.may_nest() {
            STATE.try_with(|state| state.tell_apart(&mut name));
        }
        registry::relabel(one.timer, &description(&name));
    }
    STATE.try_with(|state| ANY_UNNAMED.store(!state.unnamed.is_empty(), Release));
}
