/* Programs that would notice a sampler, if it could be noticed. */
#include "case.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include <stdexcept>

#include "burn.h"

static volatile sig_atomic_t signals_seen;
static void count_signal(int) { signals_seen = signals_seen + 1; }

CASE(calls) {
  static char block[1 << 20];
  int zero = open("/dev/zero", O_RDONLY);
  sigset_t all, none;
  sigfillset(&all), sigemptyset(&none);
  for (double end = thread_cpu_ms() + 1000; thread_cpu_ms() < end;) {
    timespec moment = {0, 1000};
    errno = EDOM;
    burn(0.01);
    CHECK(errno == EDOM);
    CHECK(nanosleep(&moment, NULL) == 0 && ppoll(NULL, 0, &moment, &none) == 0);
    CHECK(read(zero, block, sizeof block) == sizeof block);
    CHECK(sigtimedwait(&all, NULL, &moment) == -1 && errno == EAGAIN);
  }
}

CASE(every_signal) {
  sigset_t all, seen;
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
    CHECK(signal(number, count_signal) == SIG_DFL);
    struct sigaction action;
    CHECK(sigaction(number, NULL, &action) == 0 && action.sa_handler == count_signal);
  }
  burn(100);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) signal(number, SIG_DFL);
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  burn(100);
  sigemptyset(&seen); /* An old glibc reads more of a set than the kernel writes. */
  sigprocmask(SIG_BLOCK, NULL, &seen);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) CHECK(sigismember(&seen, number));
  CHECK(sigpending(&seen) == 0 && sigisemptyset(&seen) && signals_seen == 0);
}

CASE(sends_every_signal) {
  burn(50);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
    signal(number, count_signal);
    raise(number);
  }
  burn(50);
  CHECK(signals_seen == SIGRTMAX - SIGRTMIN + 1);
}

CASE(own_profiler) {
  itimerval every = {{0, 10000}, {0, 10000}};
  signal(SIGPROF, count_signal);
  setitimer(ITIMER_PROF, &every, NULL);
  burn(200);
  CHECK(signals_seen > 0);
}

static void *load_and_throw(void *) {
  for (double end = thread_cpu_ms() + 500; thread_cpu_ms() < end;) {
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    CHECK(library != NULL);
    dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, NULL);
    try {
      throw std::runtime_error("thrown");
    } catch (const std::exception &error) {
      free(strdup(error.what()));
    }
    dlclose(library);
  }
  return NULL;
}

CASE(loader_loop) {
  pthread_t other = start_thread(load_and_throw, NULL);
  load_and_throw(NULL);
  join_thread(other);
}

CASE(execs) {
  int left = case_argc > 1 ? atoi(case_argv[1]) : 150;
  char next[16];
  burn(left % 5);
  snprintf(next, sizeof next, "%d", left - 1);
  if (left > 0) CHECK(execl("/proc/self/exe", "again", "execs", next, (char *)NULL) == 0);
}

static void burn_a_while(void) { burn(200); }

/* There is no room here for a signal's frame, and the page below is closed. */
static void *on_small_stack(void *) {
  static ucontext_t home, away;
  size_t page = sysconf(_SC_PAGESIZE);
  char *pages = (char *)mmap(NULL, 2 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, page, PROT_NONE);
  thread_cpu_ms();
  getcontext(&away);
  away.uc_stack.ss_sp = pages + page, away.uc_stack.ss_size = 1024;
  away.uc_link = &home;
  makecontext(&away, burn_a_while, 0);
  swapcontext(&home, &away);
  return NULL;
}

CASE(small_stack) { on_small_stack(NULL); }
CASE(small_stack_in_thread) { join_thread(start_thread(on_small_stack, NULL)); }

CASE(small_signal_stack) {
  static char bytes[6000];
  stack_t stack = {bytes, 0, sizeof bytes};
  CHECK(sigaltstack(&stack, NULL) == 0);
  burn(100);
  for (char byte : bytes) CHECK(byte == 0);
  stack.ss_flags = SS_DISABLE;
  CHECK(sigaltstack(&stack, NULL) == 0);
  burn(200);
}

static void *read_for_ever(void *) {
  static char block[1 << 20];
  static int zero = open("/dev/zero", O_RDONLY);
  while (read(zero, block, sizeof block) > 0) continue;
  return NULL;
}

/* glibc does both by signals that sigfillset leaves out. */
CASE(libcs_signals) {
  for (double end = now_us() + 2e6; now_us() < end;) {
    pthread_t reader = start_thread(read_for_ever, NULL);
    REPEAT(20) CHECK(seteuid(geteuid()) == 0);
    CHECK(pthread_cancel(reader) == 0);
    join_thread(reader);
  }
  burn(200);
}

static void *unshare_often(void *) {
  REPEAT(200) unshare(CLONE_FILES), burn(0.5);
  return NULL;
}

CASE(two_unshare) {
  pthread_t other = start_thread(unshare_often, NULL);
  unshare_often(NULL);
  join_thread(other);
}

static void wait_in_handler(int) {
  sigset_t none;
  timespec moment = {0, 1000};
  sigemptyset(&none);
  burn(200);
  CHECK(ppoll(NULL, 0, &moment, &none) == 0);
}

CASE(full_handler_mask) {
  struct sigaction action = {};
  action.sa_handler = wait_in_handler;
  sigfillset(&action.sa_mask);
  sigaction(SIGALRM, &action, NULL);
  raise(SIGALRM);
}

/* Strict mode kills for any call but read, write, exit and sigreturn, and for reading the clock. */
CASE(sandbox) {
  burn(50);
  CHECK(prctl(PR_SET_SECCOMP, 1, 0, 0, 0) == 0 || errno == EINVAL);
  for (volatile long turn = 0; turn < 50000000; turn++) continue;
  syscall(SYS_exit, 7);
}

CASE(no_new_rights) { CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0); }

/* The kernel sends the signal when a file appears in the folder. */
CASE(terminated_in_exit) {
  int folder = open(".", O_RDONLY);
  burn(200);
  CHECK(fcntl(folder, F_SETSIG, SIGTERM) == 0 && fcntl(folder, F_NOTIFY, DN_CREATE) == 0);
  _exit(3);
}

CASE(bare_exit) {
  burn(50);
  syscall(SYS_exit, 7);
}

CASE(takes_sigurg) {
  call("start");
  signal(SIGURG, count_signal);
  burn(50);
  for (int before = -1; before != signals_seen; burn(300)) before = signals_seen;
}

static void *leave_abruptly(void *) {
  burn(200);
  pthread_exit(NULL);
}

CASE(last_thread_exits) {
  start_thread(leave_abruptly, NULL);
  pthread_exit(NULL);
}

/* It fails in a process with a second thread, and needs no privilege. */
CASE(one_thread) {
  burn(100);
  CHECK(unshare(CLONE_THREAD) == 0);
  usleep(200000);
}

CASE(timed) {
  call("start");
  burn(20);
}

static char *signal_stack_end;
/* Leaves less of the signal stack than the frame of any signal takes. */
APART static void fill_signal_stack(int) {
  char here;
  volatile char *rest = static_cast<char *>(__builtin_alloca(&here - signal_stack_end - 768));
  rest[0] = 1;
  burn(200);
}
CASE(full_signal_stack) {
  enum { GUARD = 1 << 16, BYTES = 1 << 14 };
  char *guard = static_cast<char *>(mmap(NULL, GUARD + BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  stack_t stack = {};
  stack.ss_sp = signal_stack_end = guard + GUARD;
  stack.ss_size = BYTES;
  struct sigaction action = {}, found;
  action.sa_handler = fill_signal_stack;
  action.sa_flags = SA_ONSTACK;
  burn(1); /* The loader needs room to bind its calls. */
  CHECK(mprotect(guard, GUARD, PROT_NONE) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
  CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0);
  for (int own = SIGUSR1; own <= SIGUSR2; own += SIGUSR2 - SIGUSR1) {
    CHECK(sigaction(own, NULL, &found) == 0);
    for (int number = 1; number <= SIGRTMAX; number++) CHECK(sigismember(&found.sa_mask, number) != 1);
    CHECK(raise(own) == 0);
  }
}

static jmp_buf before_signal;
CASE(jump_from_handler) {
  struct sigaction action = {};
  action.sa_handler = [](int) { _longjmp(before_signal, 1); };
  action.sa_flags = SA_ONSTACK;
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  if (_setjmp(before_signal) == 0) raise(SIGUSR1);
  burn(200);
}
