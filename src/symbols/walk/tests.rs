//! Stacks are made of links: functions in assembly, each of which calls the next of a list.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_int, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, mpsc};
use std::{fs, mem, ptr, thread};

use object::read::elf::ElfFile64;
use object::{Object, ObjectSymbol};

use super::loaded::Finder;
use super::memory::{Mapped, Memory};
use super::records::{Index, Layout, Origin};
use super::tables::{self, Entry};
use super::walker::Walked;
use super::*;
use crate::symbols::memory_map::own_stack;
use crate::sys::pages;

#[derive(Clone, Copy)]
#[repr(C)]
struct Link {
    start: usize,
    returns_to: usize,
}

/// The next link is called between the two parts. `rdi` points into the list.
macro_rules! links {
    ($($(#[$doc:meta])* $name:ident: $before:literal, $after:literal;)*) => {$(
        std::arch::global_asm!(
            ".pushsection .text.walk_tests, \"ax\"",
            "2:", $before, "add rdi, 8; call [rdi - 8]", "3:", $after,
            ".section .data.rel.ro.walk_tests, \"aw\"; .balign 8",
            concat!(".globl ", stringify!($name), "; ", stringify!($name), ": .8byte 2b, 3b"),
            ".popsection",
        );
        // SAFETY: it is defined just above.
        unsafe extern "C" {
            $(#[$doc])* safe static $name: Link;
        }
    )*};
}

links! {
    /// It has no frame pointer, and other uses for `rbp` and `rbx`.
    PLAIN: ".cfi_startproc; push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16
            push rbx; .cfi_def_cfa_offset 24; .cfi_offset rbx, -24
            push rax; .cfi_def_cfa_offset 32; mov ebp, 1; mov ebx, 2",
           "pop rax; .cfi_def_cfa_offset 24; pop rbx; .cfi_def_cfa_offset 16
            pop rbp; .cfi_def_cfa_offset 8; ret; .cfi_endproc";
    FRAMED: ".cfi_startproc; push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16
             mov rbp, rsp; .cfi_def_cfa_register rbp; .rept 64; push 0; .endr",
            "leave; .cfi_def_cfa rsp, 8; ret; .cfi_endproc";
    /// As the loader's resolver is.
    BASED_ON_RBX: ".cfi_startproc; push rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16
                   mov rbx, rsp; .cfi_def_cfa_register rbx; and rsp, -64",
                  "mov rsp, rbx; .cfi_def_cfa_register rsp; pop rbx; .cfi_def_cfa_offset 8
                   ret; .cfi_endproc";
    /// As GCC does it for AVX with an array of variable length.
    REALIGNED: ".cfi_startproc; lea r10, [rsp + 8]; .cfi_def_cfa r10, 0; and rsp, -32
                push qword ptr [r10 - 8]; push rbp; mov rbp, rsp; .cfi_escape 0x10, 6, 2, 0x76, 0
                push r10; .cfi_escape 0x0f, 3, 0x76, 0x78, 6; sub rsp, 72",
               "mov r10, [rbp - 8]; .cfi_def_cfa r10, 0; leave; .cfi_restore rbp
                lea rsp, [r10 - 8]; .cfi_def_cfa rsp, 8; ret; .cfi_endproc";
    /// As OpenBLAS's kernels are: no tables, and a large buffer.
    KERNEL: "push rbx; push rbp; mov rbx, rsp; xor ebp, ebp; sub rsp, 24576; and rsp, -4096
             .rept 64; push 0; .endr",
            "mov rsp, rbx; pop rbp; pop rbx; ret";
    BARE: "push 0", "pop rax; ret";
    /// Its tables do not know of the push.
    MISDESCRIBED: ".cfi_startproc; push 77", "pop rax; ret; .cfi_endproc";
    /// Its expression jumps to itself.
    ENDLESS: ".cfi_startproc; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff; push 0",
             "pop rax; ret; .cfi_endproc";
    /// It keeps a copy of an address that a call of another function has returned to.
    LITTERED: "call 5f; push rax",
              "pop rax; ret; .skip 256; 5: .cfi_startproc; mov rax, [rsp]; ret; .cfi_endproc";
}

#[derive(Clone, Debug, Default)]
struct Stack {
    codes: Vec<Code>,
    is_complete: bool,
}

impl Stack {
    fn of(walk: impl FnOnce(&mut [Code; DEEPEST]) -> Walked) -> Self {
        let mut codes = [Code::OUTSIDE; DEEPEST];
        let Walked { depth, is_complete } = walk(&mut codes);
        let codes = codes[..depth].to_vec();
        Self { codes, is_complete }
    }

    /// The links are given outermost first.
    fn has(&self, links: &[Link]) -> bool {
        let wanted: Vec<_> = links
            .iter()
            .rev()
            .map(|it| code_of(it.returns_to - 1))
            .collect();
        self.is_complete && self.codes.windows(wanted.len()).any(|it| it == wanted)
    }

    fn is_in(&self, module: &Path) -> bool {
        self.codes[0]
            .origin()
            .is_some_and(|it| *it.module == *module)
    }
}

fn with_finder<T>(ask: impl FnOnce(&mut Finder) -> T) -> T {
    prepare();
    let memory = Memory::new(Mapped::NOTHING, 100);
    // SAFETY: it is not sure.
    ask(&mut unsafe { Finder::new(&memory, false) })
}

fn code_of(address: usize) -> Code {
    with_finder(|it| {
        it.find(address)
            .map_or(Code::OUTSIDE, |it| it.code(address))
    })
}

thread_local! {
    static TAKEN: RefCell<Vec<Stack>> = const { RefCell::new(Vec::new()) };
    static READABLE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static ERRAND: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

fn handle(signal: c_int, handler: *const (), flags: c_int) {
    // SAFETY: the handlers take these arguments, and the signals are these tests' alone.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_SIGINFO | flags);
        assert_eq!(libc::sigaction(signal, &action, ptr::null_mut()), 0);
    }
}

fn raise(signal: c_int) {
    // SAFETY: it has a handler.
    unsafe { libc::raise(signal) };
}

fn take_sample() {
    raise(libc::SIGRTMIN() + 11);
}

/// The samples that `work` takes, in a thread whose handlers have 56 KB, which an unoptimized
/// build nearly needs.
fn samples(work: impl FnOnce() + Send) -> Vec<Stack> {
    const SIZE: usize = 56 << 10;
    extern "C" fn sample(_: c_int, _: *mut c_void, context: *const libc::ucontext_t) {
        let (start, end) = READABLE.get();
        // SAFETY: it is the handler's context, and the thread's stack.
        let stack = Stack::of(|out| unsafe { interrupted(context, start..end, out) });
        TAKEN.with_borrow_mut(|taken| taken.push(stack));
    }

    prepare();
    for signal in [libc::SIGRTMIN() + 11, libc::SIGTRAP] {
        handle(signal, sample as *const (), libc::SA_ONSTACK);
    }
    let in_thread = || {
        let guard = pages::map(4096 + SIZE).unwrap().as_ptr();
        let stack = libc::stack_t {
            ss_sp: guard.wrapping_add(4096).cast(),
            ss_flags: 0,
            ss_size: SIZE,
        };
        // SAFETY: the pages are ours, for good.
        unsafe {
            libc::mprotect(guard.cast(), 4096, libc::PROT_NONE);
            libc::sigaltstack(&stack, ptr::null_mut());
        }
        READABLE.set((own_stack().start, own_stack().end));
        work();
        TAKEN.take()
    };
    thread::scope(|scope| scope.spawn(in_thread).join().unwrap())
}

extern "C" fn run_errand() {
    ERRAND.take().unwrap()();
}

fn call(links: &[Link], last: *const ()) {
    let list: Vec<usize> = links
        .iter()
        .map(|it| it.start)
        .chain([last as usize])
        .collect();
    // SAFETY: a link takes the rest of the list.
    let first: extern "C" fn(*const usize) = unsafe { mem::transmute(list[0]) };
    first(list[1..].as_ptr());
}

fn under(links: &[Link], errand: impl FnOnce() + 'static) {
    ERRAND.set(Some(Box::new(errand)));
    call(links, run_errand as *const ());
}

fn assert_found(links: &[Link]) {
    // The second time from the cache, and the third with no direct reads.
    let stacks = samples(|| {
        for round in 0..3 {
            if round == 2 {
                READABLE.set((0, 0));
            }
            under(links, take_sample);
        }
    });
    assert_eq!(stacks.len(), 3);
    for stack in &stacks {
        assert!(stack.has(links), "{stack:x?}");
        assert_eq!(stack.codes, stacks[0].codes);
    }
}

/// Traps after each instruction.
fn single_step(work: impl FnOnce()) {
    #[unsafe(naked)]
    extern "C" fn flip_trap_flag() {
        std::arch::naked_asm!(
            ".cfi_startproc; pushfq; .cfi_def_cfa_offset 16; xor qword ptr [rsp], 0x100",
            "popfq; .cfi_def_cfa_offset 8; ret; .cfi_endproc",
        )
    }

    flip_trap_flag();
    work();
    flip_trap_flag();
}

/// Its function `enter` calls its argument, by way of the PLT.
struct Library {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

type Enter = extern "C" fn(extern "C" fn());

impl Library {
    fn build(frame_size: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap().join("libwalked.so");
        let source = format!(
            "void pass(void (*f)(void)) {{ volatile char a[{frame_size}]; f(); a[0] = 0; }}
             void enter(void (*f)(void)) {{ pass(f); __asm__(\"\"); }}"
        );
        fs::write(path.with_extension("c"), source).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-O1", "-shared", "-fPIC", "-Wl,--build-id,-z,lazy", "-o"]);
        assert!(
            compiler
                .arg(&path)
                .arg(path.with_extension("c"))
                .status()
                .unwrap()
                .success()
        );
        Self {
            path,
            _folder: folder,
        }
    }

    /// Opens it by a relative path.
    fn while_open<T>(&self, work: impl FnOnce(Enter) -> T) -> T {
        let up = "../".repeat(std::env::current_dir().unwrap().components().count());
        let path = CString::new(format!("{up}{}", self.path.display())).unwrap();
        // SAFETY: the library has no constructors, and has that function.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
            assert!(!library.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
            let enter = libc::dlsym(library, c"enter".as_ptr());
            // Where glibc is old, a miss has the list renewed.
            let _turn = REFRESHING.lock();
            code_of(enter.addr());
            refresh();
            let result = work(mem::transmute::<*mut c_void, Enter>(enter));
            libc::dlclose(library);
            result
        }
    }
}

static REFRESHING: Mutex<()> = Mutex::new(());

/// The function around it, by its file's symbols.
fn function_at(origin: &Origin) -> String {
    let bytes = fs::read(&origin.module).unwrap();
    let file = ElfFile64::<object::NativeEndian>::parse(&*bytes).unwrap();
    assert_eq!(file.build_id().unwrap(), origin.build_id.as_deref());
    let mut symbols = file.symbols();
    let symbol = symbols.find(|it| origin.address.wrapping_sub(it.address()) < it.size());
    symbol.unwrap().name().unwrap().into()
}

#[test]
fn frames_of_every_shape_are_followed() {
    assert_found(&[
        FRAMED,
        BASED_ON_RBX,
        PLAIN,
        REALIGNED,
        PLAIN,
        REALIGNED,
        FRAMED,
        PLAIN,
    ]);
}

#[test]
fn assembly_without_tables_is_scanned_past() {
    assert_found(&[PLAIN, KERNEL]);
    assert_found(&[FRAMED, FRAMED, KERNEL, PLAIN, BARE, PLAIN]);
    assert_found(&[PLAIN, REALIGNED, BARE]);
}

#[test]
fn a_stale_return_address_is_not_taken_for_the_caller() {
    assert_found(&[PLAIN, LITTERED, PLAIN]);
}

#[test]
fn wrong_tables_are_scanned_past() {
    assert_found(&[PLAIN, ENDLESS, PLAIN]);
    let stacks = samples(|| under(&[PLAIN, MISDESCRIBED], take_sample));
    assert!(stacks[0].has(&[PLAIN, MISDESCRIBED]), "{stacks:x?}");
}

#[test]
fn code_made_at_run_time_is_one_frame_outside_the_modules() {
    let (page, length) = (
        pages::map(4096).unwrap().as_ptr(),
        BARE.returns_to - BARE.start,
    );
    // SAFETY: the page is ours, and the link ends two bytes after its call.
    unsafe {
        page.copy_from(BARE.start as *const u8, length + 2);
        assert_eq!(
            libc::mprotect(page.cast(), 4096, libc::PROT_READ | libc::PROT_EXEC),
            0
        );
    }
    let made = Link {
        start: page as usize,
        returns_to: page as usize + length,
    };
    assert_found(&[PLAIN, made, PLAIN]);
    assert!(code_of(made.start) == Code::OUTSIDE && Code::OUTSIDE.origin().is_none());
}

#[test]
fn a_handler_within_a_handler_leads_to_what_they_interrupted() {
    let signal = libc::SIGRTMIN() + 12;
    handle(signal, run_errand as *const (), libc::SA_NODEFER);
    let interrupt = move |errand: Box<dyn FnOnce()>| {
        ERRAND.set(Some(errand));
        raise(signal);
    };
    let inner = move || interrupt(Box::new(|| under(&[PLAIN, PLAIN], take_sample)));
    let outer = move || interrupt(Box::new(move || under(&[REALIGNED, PLAIN], inner)));
    let stack = &samples(|| under(&[BASED_ON_RBX, FRAMED], outer))[0];
    for links in [[PLAIN, PLAIN], [REALIGNED, PLAIN], [BASED_ON_RBX, FRAMED]] {
        assert!(stack.has(&links), "{stack:x?}");
    }
}

#[test]
fn a_stack_is_whole_at_every_instruction() {
    extern "C" fn in_vdso() {
        // SAFETY: it has room for the result.
        unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC, &mut mem::zeroed()) };
    }

    let library = Library::build(100);
    let stacks = library.while_open(|enter| {
        samples(|| {
            under(&[BASED_ON_RBX, FRAMED], move || {
                let links = [PLAIN, REALIGNED, BASED_ON_RBX, FRAMED, PLAIN].map(|it| it.start);
                let list = [&links[1..], &[in_vdso as *const () as usize]].concat();
                // SAFETY: a link takes the rest of the list.
                let first: extern "C" fn(*const usize) = unsafe { mem::transmute(links[0]) };
                single_step(|| {
                    first(list.as_ptr());
                    enter(in_vdso);
                });
            });
        })
    });
    for stack in &stacks {
        assert!(stack.has(&[BASED_ON_RBX, FRAMED]), "{stack:x?}");
    }
    assert!(stacks.iter().any(|it| it.is_in("[vdso]".as_ref())));
    assert!(stacks.iter().any(|it| it.is_in(&library.path)));
}

#[test]
fn a_deep_stack_keeps_its_innermost_frames() {
    let stack = &samples(|| under(&[PLAIN; 300], take_sample))[0];
    assert!(!stack.is_complete && stack.codes.len() == DEEPEST);
    assert_eq!(stack.codes[DEEPEST - 1], code_of(PLAIN.returns_to - 1));
}

#[test]
fn a_coroutine_is_complete_at_its_start() {
    let stacks = samples(|| {
        ERRAND.set(Some(Box::new(|| under(&[FRAMED, PLAIN], take_sample))));
        let mut stack = vec![0u8; 64 << 10];
        // SAFETY: the coroutine ends before its stack and the contexts do.
        unsafe {
            let [mut home, mut coroutine]: [libc::ucontext_t; 2] = mem::zeroed();
            libc::getcontext(&mut coroutine);
            coroutine.uc_link = &raw mut home;
            coroutine.uc_stack.ss_sp = stack.as_mut_ptr().cast();
            coroutine.uc_stack.ss_size = stack.len();
            libc::makecontext(&mut coroutine, run_errand, 0);
            libc::swapcontext(&raw mut home, &coroutine);
        }
    });
    assert!(stacks[0].has(&[FRAMED, PLAIN]), "{stacks:x?}");
}

#[test]
fn a_sleeping_thread_is_walked_from_two_registers() {
    prepare();
    let links = [REALIGNED, FRAMED, FRAMED, BARE, BASED_ON_RBX, PLAIN, FRAMED];
    let ((tell, told), (_wake, woken)) = (mpsc::channel(), mpsc::channel::<()>());
    thread::spawn(move || {
        under(&links, move || {
            tell.send(crate::sys::host::thread_id()).unwrap();
            woken.recv().ok();
        });
    });
    let path = format!("/proc/self/task/{}/syscall", told.recv().unwrap());
    let stack = loop {
        let state = fs::read_to_string(&path).unwrap();
        let mut numbers = (state.split_whitespace().rev())
            .map_while(|it| usize::from_str_radix(it.strip_prefix("0x")?, 16).ok());
        if let (Some(pc), Some(sp)) = (numbers.next(), numbers.next()) {
            let stack = Stack::of(|out| blocked(pc, sp, out));
            if fs::read_to_string(&path).unwrap() == state {
                break stack;
            }
        }
        thread::yield_now();
    };
    assert!(stack.has(&links), "{stack:x?}");
}

#[test]
fn closed_libraries_keep_their_names_and_pass_on_no_rules() {
    // They differ only in a frame's size, and as a rule take each other's place.
    let libraries = [Library::build(200), Library::build(400)];
    let stacks = [0, 1, 0].map(|index| {
        let errand = |enter: Enter| {
            ERRAND.set(Some(Box::new(take_sample)));
            enter(run_errand);
        };
        libraries[index].while_open(|enter| samples(|| under(&[PLAIN], move || errand(enter))))
    });
    for (stacks, library) in stacks.iter().zip(libraries.iter().cycle()) {
        let origins = stacks[0].codes.iter().filter_map(|it| it.origin());
        let inside = origins.filter(|it| *it.module == *library.path);
        assert_eq!(
            Vec::from_iter(inside.map(|it| function_at(&it))),
            ["pass", "enter"]
        );
        assert!(stacks[0].has(&[PLAIN]) && !stacks[0].codes.iter().any(|it| it.is_ours()));
    }
    assert_eq!(stacks[0][0].codes, stacks[2][0].codes);
}

#[test]
fn the_program_is_a_module_too() {
    let origin = code_of(run_errand as *const () as usize).origin().unwrap();
    assert_eq!(*origin.module, std::env::current_exe().unwrap());
    assert!(function_at(&origin).contains("run_errand"));
}

#[test]
fn our_own_list_learns_of_a_library_and_is_not_fooled_by_its_successor() {
    let listed = |address| with_finder(|it| it.look_in_list(address).map(|it| it.code(address)));
    for library in [Library::build(600), Library::build(800)] {
        let address = library.while_open(|enter| {
            let address = enter as usize;
            assert!(listed(address).is_none_or(|it| it == code_of(address)));
            refresh();
            assert_eq!(
                *listed(address).unwrap().origin().unwrap().module,
                library.path
            );
            address
        });
        assert!(listed(address).is_none_or(|it| *it.origin().unwrap().module != library.path));
    }
}

#[test]
fn our_own_index_gives_the_rules_that_the_linkers_does() {
    let layout = Layout {
        extent: 0..1 << 32,
        index: tables::index_of_program().unwrap(),
        ..Layout::default()
    };
    for address in [PLAIN, FRAMED, REALIGNED, BARE].map(|it| it.returns_to) {
        with_finder(|finder| {
            let (module, memory) = (finder.find(address).unwrap(), finder.memory);
            let ours = Entry::find(memory, Mapped::NOTHING, &layout, module.bias, address);
            let rule = |entry: Option<Entry>| entry.map(|it| it.rule().unwrap().0);
            assert_eq!(ours.is_some(), address != BARE.returns_to);
            assert_eq!(rule(ours), rule(module.entry(address, memory)));
        });
    }
}

fn random(state: &mut u64) -> usize {
    *state = state
        .wrapping_mul(6364136223846793005)
        .wrapping_add(1442695040888963407);
    (*state ^ *state >> 32) as usize
}

#[test]
fn a_library_may_be_closed_while_it_is_read() {
    prepare();
    let library = Library::build(1000);
    let (address, is_done) = (AtomicUsize::new(0), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..500 {
                library.while_open(|enter| address.store(enter as usize, Relaxed));
            }
            is_done.store(true, Relaxed);
        });
        let mut state = 1;
        while !is_done.load(Relaxed) {
            let pc = address.load(Relaxed) + random(&mut state) % 4096;
            assert!(Stack::of(|out| blocked(pc, 8, out)).codes.len() == 1);
        }
    });
}

#[test]
fn garbage_registers_and_stacks_cause_no_fault() {
    prepare();
    let (mut state, mut stack) = (7, vec![0usize; 256]);
    let range = stack.as_ptr().addr()..stack.as_ptr_range().end.addr();
    let links = [PLAIN, FRAMED, REALIGNED, KERNEL, ENDLESS, BASED_ON_RBX];
    for _ in 0..150 {
        let mut garbage = || match (random(&mut state) % 8, random(&mut state)) {
            (0, any) => any,
            (1, any) => (any % 32).wrapping_sub(16),
            (2, any) => libc::qsort as *const () as usize + any % (1 << 20),
            (3 | 4, any) => links[any % links.len()].returns_to,
            (5, any) => range.start + any % range.len(),
            (_, any) => range.start + any % 256 * 8,
        };
        stack.fill_with(&mut garbage);
        // SAFETY: zeros are a valid context.
        let mut context: libc::ucontext_t = unsafe { mem::zeroed() };
        context.uc_mcontext.gregs.fill_with(|| garbage() as i64);
        // SAFETY: the stack is readable, and the code in it is never unloaded.
        let inside = Stack::of(|out| unsafe { interrupted(&context, range.clone(), out) });
        let outside = Stack::of(|out| blocked(garbage(), garbage(), out));
        for codes in [inside.codes, outside.codes] {
            assert!(!codes.is_empty() && !codes.contains(&Code(0)));
        }
    }
}

#[test]
fn damaged_tables_cause_no_fault() {
    #[rustfmt::skip]
    const SOUND: [u8; 76] = [
        // The header, for one function at 0x100.
        1, 0x1b, 3, 0x3b, 16, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 44, 0, 0, 0,
        20, 0, 0, 0, 0, 0, 0, 0, 1, b'z', b'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0,
        28, 0, 0, 0, 28, 0, 0, 0, 204, 0, 0, 0, 32, 0, 0, 0, 0,
        // The caller's stack pointer is `rsp + 16`, by an expression.
        0x41, 0x0a, 0x0f, 4, 0x77, 8, 0x38, 0x22, 0x86, 2, 0x50, 0x0b, 0, 0, 0,
    ];
    let layout = Layout {
        extent: 0..usize::MAX >> 20,
        index: Index::Linkers(0),
        ..Layout::default()
    };
    let (mut state, stack) = (3, [0usize, 42]);
    for round in 0..20_000 {
        let mut bytes = SOUND;
        for _ in 0..round % 5 {
            bytes[random(&mut state) % SOUND.len()] = random(&mut state) as u8;
        }
        let bias = std::hint::black_box(&bytes).as_ptr().expose_provenance();
        let memory = Memory::new(Mapped::NOTHING, 16);
        let mut frame = frame::Frame::new(bias + 0x104, stack.as_ptr().expose_provenance(), true);
        if let Some(entry) = Entry::find(&memory, Mapped::NOTHING, &layout, bias, frame.pc) {
            entry.rule();
            entry.step(&mut frame, &memory).ok();
        }
        assert!(bytes != SOUND || frame.pc == 42);
    }
}
