/* Programs whose split of time is known by construction. */
#include "case.h"

#include <signal.h>
#include <threads.h>
#include <ucontext.h>

#include "burn.h"

APART void light(void) { burn(200); }
APART void heavy(void) { burn(600); }
APART void nap(void) { CHECK(usleep(600000) == 0); }

CASE(split) {
  light();
  heavy();
}

CASE(asleep) {
  light();
  nap();
}

CASE(timed) {
  TAU_START("outer");
  light();
  TAU_START("inner");
  heavy();
  TAU_STOP("inner");
  TAU_STOP("outer");
}

APART void descend(int levels) {
  levels ? descend(levels - 1) : light();
  __asm__ volatile("");
}

CASE(deep) { descend(150); }

static void *with_signals_blocked(void *unused) {
  sigset_t all;
  sigfillset(&all);
  CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
  heavy();
  return unused;
}

static int c11_worker(void *unused) {
  heavy();
  return unused != NULL;
}

CASE(blocking_thread) { join_thread(start_thread(with_signals_blocked, NULL)); }

/* libc makes this one without a call that could be seen. */
CASE(unseen_thread) {
  thrd_t thread;
  call("start");
  CHECK(thrd_create(&thread, c11_worker, NULL) == thrd_success);
  CHECK(thrd_join(thread, NULL) == thrd_success);
}

static void destructor(void *value) { value ? light() : heavy(); }

static void *set_key(void *unused) {
  static pthread_key_t key;
  CHECK(pthread_key_create(&key, destructor) == 0 && pthread_setspecific(key, &key) == 0);
  return unused;
}

CASE(in_destructor) { join_thread(start_thread(set_key, NULL)); }

APART void *brief(void *unused) {
  burn(2);
  return unused;
}

CASE(short_threads) { REPEAT(500) join_thread(start_thread(brief, NULL)); }

static void *stay(void *unused) {
  for (;;) pause();
  return unused;
}

static void *outlast_a_tick(void *unused) {
  burn(12);
  return unused;
}

static void *start_short_threads(void *unused) {
  for (;;) join_thread(start_thread(brief, NULL));
  return unused;
}

/* The short threads' profile is written last, long after the exit has begun. */
CASE(short_threads_during_the_exit) {
  REPEAT(5) join_thread(start_thread(outlast_a_tick, NULL));
  REPEAT(300) start_thread(stay, NULL);
  start_thread(start_short_threads, NULL);
  usleep(20000);
}

APART void on_alarm(int number) { burn(number ? 200 : 0); }

CASE(in_handler) {
  signal(SIGALRM, on_alarm);
  raise(SIGALRM);
}

CASE(coroutine) {
  static ucontext_t home, away;
  static char stack[32768];
  getcontext(&away);
  away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  away.uc_link = &home;
  makecontext(&away, light, 0);
  swapcontext(&home, &away);
}

CASE(forked) {
  light();
  pid_t child = fork();
  if (child == 0) heavy(), _exit(0);
  expect_clean_exit(child);
}

CASE(workers) {
  REPEAT(2) if (fork() == 0) light(), _exit(0);
  while (wait(NULL) > 0) continue;
}

CASE(crash) {
  light();
  abort();
}

CASE(killed) {
  light();
  for (int turn = 0; turn < 2; turn++) {
    unlink("profile.0.0.0");
    while (access("profile.0.0.0", F_OK) != 0) usleep(10000);
  }
  raise(SIGKILL);
}

#ifdef PROFILING_ON
CASE(dumped) {
  call("start");
  light();
  TAU_DB_DUMP();
  TAU_DB_PURGE();
  heavy();
}

CASE(switched) {
  Tau_sampling_timer_pause();
  heavy();
  Tau_sampling_resume(0);
  light();
  Tau_sampling_stop_sampling();
  heavy();
}
#endif
