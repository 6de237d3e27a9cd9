#include "case.h"

#include <dirent.h>
#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <setjmp.h>
#include <signal.h>

/* A first use, a repeated use, a mistake and a write of each kind, with `after` between them. */
static void exercise(void (*after)(void)) {
  static const double values[] = {0.1, 0, -1e-310, 1e200, 1.0 / 0.0};
  void *timer, *event = NULL;
  double time;
#define STEP(statement) statement; after()
  STEP(TAU_PROFILER_CREATE(timer, "timer", "", TAU_USER));
  STEP(Tau_get_context_userevent(&event, "event"));
  REPEAT(5) {
    STEP(TAU_PROFILE_START(timer));
    STEP(TAU_START("named"));
    STEP(TAU_CONTEXT_EVENT(event, values[repeat]));
    STEP(TAU_EVENT(Tau_get_userevent("plain"), values[repeat]));
    STEP(TAU_STOP("named"));
    STEP(TAU_PROFILE_STOP(timer));
  }
  REPEAT(1000) {
    STEP(call("frequent"));
    STEP(TAU_EVENT(Tau_get_userevent("frequent"), 0.1));
  }
  STEP(TAU_BCAST_DATA(1000000007));
  STEP(TAU_STOP("unheard of"));
  STEP(TAU_METADATA("key", "value"));
  STEP(TAU_TRACK_MEMORY_HERE());
  STEP(TAU_TRACK_MEMORY_HEADROOM_HERE());
  STEP(TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, &time));
  STEP(TAU_DB_DUMP());
  STEP(TAU_DB_DUMP_PREFIX("no/such\1/folder"));
  STEP(TAU_PROFILE_SNAPSHOT("snapshot"));
  STEP(TAU_REPORT_STATISTICS());
}

static void errno_is_kept(void) { CHECK(errno == EDOM); }

CASE(errno_value) {
  errno = EDOM;
  exercise(errno_is_kept);
}

static void no_flag_is_raised(void) { CHECK(fetestexcept(FE_ALL_EXCEPT) == 0 && fegetround() == FE_UPWARD); }

CASE(float_flags) {
  fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  exercise(no_flag_is_raised);
}

static int traps;
static void traps_are_kept(void) { CHECK(fegetexcept() == traps); }

/* As under gfortran's -ffpe-trap. The traps are still on when the profile is written. */
CASE(float_traps) {
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
  traps = fegetexcept();
  exercise(traps_are_kept);
}

static void nothing(void) {}

static void *exercise_thread(void *unused) {
  exercise(nothing);
  return unused;
}

CASE(everything) {
  exercise(nothing);
  join_thread(start_thread(exercise_thread, NULL));
  TAU_DB_PURGE();
  call("last");
}

static void *small_stack(void *unused) {
  call("on a small stack");
  TAU_DB_DUMP();
  return unused;
}

CASE(smallest_stack) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstacksize(&attributes, sysconf(_SC_THREAD_STACK_MIN) + 32768) == 0);
  CHECK(pthread_create(&thread, &attributes, small_stack, NULL) == 0);
  join_thread(thread);
}

static int entries(const char *path) {
  int count = 0;
  DIR *folder = opendir(path);
  CHECK(folder);
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

CASE(no_residue) {
  int threads = entries("/proc/self/task"), files = entries("/proc/self/fd");
  exercise(nothing);
  /* Throttling starts the sampler, which has a thread. */
  int samplers = getenv("TAU_THROTTLE") != NULL;
  CHECK(entries("/proc/self/task") <= threads + samplers && entries("/proc/self/fd") == files);
}

CASE(german) {
  CHECK(setlocale(LC_ALL, "") && strcmp(localeconv()->decimal_point, ",") == 0);
  TAU_EVENT(Tau_get_userevent("ratio"), 1234.5);
  call("work");
}

static void *is_open_to_sigterm(void *answer) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  *(int *)answer = !sigismember(&mask, SIGTERM);
  return NULL;
}

static int was_open;

static void before_fork(void) {
  call("in a fork handler");
  join_thread(start_thread(is_open_to_sigterm, &was_open));
}

/* Before any constructor, so that this handler runs after the library's. */
static void add_fork_handler(void) { pthread_atfork(before_fork, NULL, NULL); }
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = add_fork_handler;

CASE(fork_handler) {
  call("work");
  pid_t child = fork();
  if (child == 0) _exit(0);
  expect_clean_exit(child);
  CHECK(was_open);
}

CASE(racing_names) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) threads[i] = start_thread(exercise_thread, NULL);
  for (int i = 0; i < 3; i++) join_thread(threads[i]);
}

static volatile sig_atomic_t ticks;

static void tick(int signal) {
  (void)signal;
  TAU_METADATA("key", "tick");
  ticks++;
}

CASE(cold_calls_in_a_handler) {
  sigset_t blocked;
  call("work");
  signal(SIGALRM, tick);
  ualarm(1000, 1000);
  while (ticks < 300) {
    TAU_METADATA("key", "value");
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
  }
  ualarm(0, 0);
  exit(3);
}

static char *volatile block;

CASE(leaks) {
  call("work");
  REPEAT(10) block = malloc(100);
}

CASE(overruns) {
  call("work");
  block = malloc(100);
  block[100] = 0;
}

static sigjmp_buf aborted;

static void survive(int signal) { siglongjmp(aborted, signal); }

static void *fill_a_trace_buffer(void *unused) {
  REPEAT(300000) call("later");
  return unused;
}

CASE(survives_an_overrun) {
  signal(SIGABRT, survive);
  if (!sigsetjmp(aborted, 1)) case_overruns();
  if (strcmp(case_argv[1], "0.0.0") == 0) fill_a_trace_buffer(NULL);
  else join_thread(start_thread(fill_a_trace_buffer, NULL));
}
