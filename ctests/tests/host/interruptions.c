/* Signal handlers that call the library, or leave it by siglongjmp, at any moment. */
#include "case.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

static volatile sig_atomic_t signals;
static void *handler_timer;

static void every(long microseconds, void (*handler)(int)) {
  struct itimerval period = {{0, microseconds}, {0, microseconds}};
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &period, NULL);
}

static void call_numbered(const char *stem, long number) {
  char name[32];
  snprintf(name, sizeof name, "%s %ld", stem, number);
  call(name);
}

static void probe(int signal) {
  (void)signal;
  TAU_PROFILE_START(handler_timer);
  TAU_PROFILE_STOP(handler_timer);
  signals++;
}

/* The loop does little but probe, so most signals arrive inside a probe. */
CASE(probes) {
  long rounds = 0;
  TAU_PROFILER_CREATE(handler_timer, "handler", "", TAU_USER);
  call("loop");
  probe(0);
  every(100, probe);
  for (; signals < 1000; rounds++) call("loop");
  every(0, SIG_IGN);
  printf("%ld %d", rounds + 1, (int)signals);
}

static void dump(int signal) {
  (void)signal;
  Tau_dump();
  signals++;
  ualarm(200, 0);
}

/* Replacing a pair takes a lock and allocates. */
CASE(dumps) {
  REPEAT(200) call_numbered("timer", repeat);
  signal(SIGALRM, dump);
  ualarm(200, 0);
  while (signals < 200) TAU_METADATA("key", "value");
  signal(SIGALRM, SIG_IGN);
}

static void nest(int depth) {
  TAU_PROFILE_START(handler_timer);
  if (depth > 1) nest(depth - 1);
  TAU_PROFILE_STOP(handler_timer);
}

static _Thread_local volatile int handler_depth;

static void nest_deeper(int signal) {
  (void)signal;
  if (handler_depth < 1000) nest(handler_depth = 1 + 2 * handler_depth);
}

static void *probe_while_interrupted(void *unused) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  TAU_START("outer");
  call("loop");
  pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
  long rounds = 1;
  for (; handler_depth < 1000; rounds++) call("loop");
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  TAU_STOP("outer");
  printf("%ld\n", rounds);
  return unused;
}

/* Each thread's stack of timers starts small, and is moved by a handler several times. */
CASE(handler_grows_the_stack) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  TAU_PROFILER_CREATE(handler_timer, "handler", "", TAU_USER);
  every(200, nest_deeper);
  REPEAT(100) join_thread(start_thread(probe_while_interrupted, NULL));
}

static sigjmp_buf timed_out;

static void jump(int signal) { siglongjmp(timed_out, signal); }

/* Leaves `work` at 300 random moments. After each, a call must count. */
static void jump_out_of(void (*work)(long)) {
  static long round, step;
  signal(SIGALRM, jump);
  for (round = 0; round < 300; round++) {
    TAU_START("attempt");
    if (!sigsetjmp(timed_out, 1)) {
      ualarm(50 + round, 0);
      for (;;) work(step++);
    }
    TAU_STOP("attempt");
    call("after");
  }
}

static void known_timer(long step) { call(step % 3 ? "often" : "seldom"); }

static void events(long step) {
  TAU_TRIGGER_EVENT("plain", step);
  TAU_TRIGGER_CONTEXT_EVENT("in context", step);
}

static void cold_calls(long step) {
  static const char *const names[] = {"a", "b", "c", "d", "e"};
  TAU_START(names[step % 5]);
  TAU_START(names[step / 5 % 5]);
  TAU_PROFILE_PARAM1L(step % 50, "size");
  TAU_METADATA("key", "value");
  if (step % 100 == 0) TAU_DB_DUMP();
  TAU_STOP(names[step / 5 % 5]);
  TAU_STOP(names[step % 5]);
}

CASE(jump_out_of_probes) { jump_out_of(known_timer); }
CASE(jump_out_of_events) { jump_out_of(events); }
CASE(jump_out_of_cold_calls) { jump_out_of(cold_calls); }

static void (*endless_work)(long);
static volatile sig_atomic_t is_working;

static void work_for_ever(int signal) {
  for (long step = signal;; step++, is_working = 1) endless_work(step);
}

static void leave_thread(int signal) {
  (void)signal;
  pthread_exit(PTHREAD_CANCELED);
}

static void clean_up(void *unused) {
  sigset_t blocked;
  (void)unused;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
  TAU_STOP("attempt");
  call("after");
}

static void *work_until_ended(void *unused) {
  TAU_START("attempt");
  pthread_cleanup_push(clean_up, NULL);
  if (strcmp(case_argv[2], "asynchronously") == 0) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  if (strcmp(case_argv[2], "in_a_handler") == 0) {
    sigset_t none;
    sigemptyset(&none);
    raise(SIGUSR1);
    sigsuspend(&none);
  }
  work_for_ever(0);
  pthread_cleanup_pop(0);
  return unused;
}

/* Before 2.41, glibc has made cancellation asynchronous already, for the blocking call. */
static void work_in_handler(int signal) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  work_for_ever(signal);
}

/* thread_ends WORK HOW: 50 threads, each ended at a random moment. */
CASE(thread_ends) {
  const char *what = case_argv[1];
  sigset_t pending;
  endless_work = strcmp(what, "probes") == 0 ? known_timer : strcmp(what, "events") == 0 ? events : cold_calls;
  sigemptyset(&pending), sigaddset(&pending, SIGUSR1), pthread_sigmask(SIG_BLOCK, &pending, NULL);
  signal(SIGUSR1, work_in_handler), signal(SIGUSR2, leave_thread);
  call("main");
  REPEAT(50) {
    void *result;
    is_working = 0;
    pthread_t thread = start_thread(work_until_ended, NULL);
    while (!is_working) usleep(50 + repeat);
    CHECK((strcmp(case_argv[2], "by_exit") == 0 ? pthread_kill(thread, SIGUSR2) : pthread_cancel(thread)) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  }
}

static void *time_out_and_spin(void *unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  if (!sigsetjmp(timed_out, 1))
    for (;; is_working = 1) TAU_METADATA("key", "value");
  for (signals++;;) continue;
  return unused;
}

CASE(cancellable_after_a_jump) {
  signal(SIGUSR1, jump);
  REPEAT(10) {
    is_working = 0;
    pthread_t thread = start_thread(time_out_and_spin, NULL);
    while (!is_working) usleep(100);
    pthread_kill(thread, SIGUSR1);
    while (signals == repeat) usleep(100);
    pthread_cancel(thread), join_thread(thread);
  }
  call("joined");
}

static void *return_at_once(void *unused) {
  call("short");
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  is_working = 1;
  return unused;
}

CASE(cancelled_while_ending) {
  call("main");
  REPEAT(200) {
    is_working = 0;
    pthread_t thread = start_thread(return_at_once, NULL);
    while (!is_working) continue;
    spin_us(repeat % 20 * 0.5);
    pthread_cancel(thread), join_thread(thread);
  }
  TAU_START("later");
  usleep(200000);
  TAU_STOP("later");
}

static void block_for_ever(void *unused) {
  (void)unused;
  for (is_working = 1;;) pause();
}

static void *return_with_a_key(void *key) {
  call("short");
  pthread_setspecific(*(pthread_key_t *)key, key);
  return NULL;
}

CASE(cancelled_in_a_later_destructor) {
  pthread_key_t key;
  call("main");
  pthread_key_create(&key, block_for_ever);
  pthread_t thread = start_thread(return_with_a_key, &key);
  while (!is_working) usleep(100);
  pthread_cancel(thread), join_thread(thread);
}

static void *exit_open_to_cancellation(void *unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  exit(0);
  return unused;
}

CASE(cancelled_while_exiting) {
  REPEAT(3000) call_numbered("timer", repeat);
  pthread_t thread = start_thread(exit_open_to_cancellation, NULL);
  /* The books are opened as the profile is written. */
  while (access(".tau-runs", F_OK) != 0) continue;
  pthread_cancel(thread), join_thread(thread);
}

static ucontext_t contexts[2];

static void make_coroutine(void (*body)(void)) {
  CHECK(getcontext(&contexts[1]) == 0);
  contexts[1].uc_stack.ss_sp = malloc(contexts[1].uc_stack.ss_size = 1 << 20);
  contexts[1].uc_link = &contexts[0];
  makecontext(&contexts[1], body, 0);
}

CASE(jump_within_a_coroutine) {
  make_coroutine(case_jump_out_of_probes);
  CHECK(swapcontext(&contexts[0], &contexts[1]) == 0);
}

static void with_a_large_frame(long step) {
  volatile char frame[100000];
  frame[0] = 0;
  known_timer(step + frame[0]);
  frame[1] = 0;
}

CASE(jump_from_far_below) { jump_out_of(with_a_large_frame); }

static void switch_coroutines(int signal) {
  int from = signals++ % 2;
  (void)signal;
  swapcontext(&contexts[from], &contexts[1 - from]);
}

static void record_for_ever(void) {
  for (;;) TAU_TRIGGER_EVENT("other", 2);
}

/* A probe that is switched away from will go on, so the other coroutine's must keep out. */
CASE(preempted_coroutines) {
  long values = 1;
  TAU_TRIGGER_EVENT("own", 1);
  TAU_TRIGGER_EVENT("other", 2);
  make_coroutine(record_for_ever);
  every(100, switch_coroutines);
  for (; signals < 2000; values++) TAU_TRIGGER_EVENT("own", 1);
  signal(SIGALRM, SIG_IGN);
  printf("%ld", values);
}

static void fork_and_leave(void) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  expect_clean_exit(child);
}

static void *call_late(void *unused) {
  call("late");
  return unused;
}

static void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

static void fork_again(int signal) {
  (void)signal;
  fork_and_leave();
}

static int signal_in_fork;

static void raise_in_fork(void) {
  int signal = signal_in_fork;
  signal_in_fork = 0;
  if (signal) raise(signal);
}

/* Before any constructor, so that this handler runs after the library's. */
static void add_fork_handler(void) { pthread_atfork(raise_in_fork, NULL, NULL); }
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = add_fork_handler;

CASE(fork_within_a_fork) {
  call("early");
  start_thread(idle, NULL);
  signal(signal_in_fork = SIGALRM, fork_again);
  fork_and_leave();
  join_thread(start_thread(call_late, NULL));
}

CASE(jump_out_of_a_fork) {
  call("early");
  signal(signal_in_fork = SIGALRM, jump);
  if (!sigsetjmp(timed_out, 1)) fork_and_leave();
  join_thread(start_thread(call_late, NULL));
}
