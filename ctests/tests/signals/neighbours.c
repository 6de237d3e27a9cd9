/* Programs with a use of their own for signals. */
#include "dying.h"

#include <setjmp.h>

static volatile sig_atomic_t caught;
static struct sigaction old;
static sigjmp_buf recovery;

static void count(int number) { caught += number != 0; }

static void recover(int number) { siglongjmp(recovery, number); }

static void use_own_handlers(void) {
  raise(SIGTERM);
  raise(SIGUSR1);
  raise(SIGHUP);
  if (sigsetjmp(recovery, 1) == 0) write_to_null();
  CHECK(caught == 2 && access("profile.0.0.0", F_OK) != 0);
}

static void install_own_handlers(void) {
  on_signal(SIGTERM, count, NULL);
  on_signal(SIGUSR1, count, NULL);
  on_signal(SIGHUP, SIG_IGN, NULL);
  on_signal(SIGSEGV, recover, NULL);
}

CASE(earlier_handlers) {
  install_own_handlers();
  begin();
  use_own_handlers();
}

CASE(later_handlers) {
  begin();
  install_own_handlers();
  use_own_handlers();
}

static void count_and_chain(int number) {
  count(number);
  if (old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN) old.sa_handler(number);
}

CASE(chaining_handler) {
  begin();
  on_signal(SIGTERM, count_and_chain, &old);
  raise(SIGTERM);
  CHECK(caught == 1);
  _exit(0);
}

__attribute__((noinline)) static void act_by_default(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static void pass_on(int number, siginfo_t *info, void *context) {
  if (old.sa_handler == SIG_DFL) act_by_default(number);
  else if (old.sa_flags & SA_SIGINFO) old.sa_sigaction(number, info, context);
  else old.sa_handler(number);
  CHECK(write(STDOUT_FILENO, "tidied\n", 7) == 7);
}

static int install_pass_on(void) {
  struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO};
  int number = atoi(case_argv[1]);
  CHECK(signal(number, SIG_DFL) != SIG_ERR); /* A shell may have ignored it. */
  begin();
  CHECK(sigaction(number, &action, &old) == 0);
  return number;
}

CASE(passing_on) { kill(getpid(), install_pass_on()); }

static struct sigaction inner;

static void call_inner(int number, siginfo_t *info, void *context) {
  inner.sa_sigaction(number, info, context);
}

CASE(passing_on_twice) {
  struct sigaction outer = {.sa_sigaction = call_inner, .sa_flags = SA_SIGINFO};
  int number = install_pass_on();
  CHECK(sigaction(number, &outer, &inner) == 0);
  kill(getpid(), number);
}

sighandler_t bsd_signal(int, sighandler_t);
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Ends by the signal that is named, after each way to set an action has put it back. */
CASE(unseen) {
  sighandler_t (*setters[])(int, sighandler_t) = {signal,      bsd_signal,    ssignal,
                                                  sysv_signal, __sysv_signal, sigset};
  struct sigaction before[SIGSYS];
  for (int number = 1; number < SIGSYS; number++)
    CHECK(sigaction(number, NULL, &before[number]) == 0);
  begin();
  for (int number = 1; number < SIGSYS; number++) {
    if (number == SIGKILL || number == SIGSTOP) continue;
    for (size_t way = 0; way < sizeof setters / sizeof *setters; way++) {
      CHECK(setters[way](number, count) == before[number].sa_handler);
      CHECK(setters[way](number, before[number].sa_handler) == count);
    }
    on_signal(number, count, &old);
    CHECK(old.sa_handler == before[number].sa_handler && !(old.sa_flags & SA_SIGINFO));
    CHECK(sigaction(number, &old, NULL) == 0);
  }
  CHECK(signal(SIGKILL, count) == SIG_ERR && errno == EINVAL);
  raise(atoi(case_argv[1]));
}

CASE(asks_to_die_of_sigusr1) {
  begin();
  signal(SIGUSR1, SIG_DFL);
  CHECK(system("kill -USR1 $PPID") == 0);
  await_file("never");
}

static void report_once(int number) {
  CHECK(write(STDOUT_FILENO, "reported\n", 9) == 9);
  raise(number);
}

/* The kernel puts the default action back, as the handler starts. */
CASE(one_shot_handler) {
  struct sigaction action = {.sa_handler = report_once, .sa_flags = SA_RESETHAND};
  int number = atoi(case_argv[1]);
  begin();
  CHECK(sigaction(number, &action, NULL) == 0 && sigaction(number, NULL, &old) == 0);
  CHECK(old.sa_handler == report_once && (old.sa_flags & SA_RESETHAND));
  raise(number);
}

CASE(handler_leaves_at_once) {
  begin();
  signal(SIGSEGV, _Exit);
  raise(SIGSEGV);
}

static void write_and_leave(int number) {
  TAU_PROFILE_EXIT("told to");
  _exit(number);
}

CASE(handler_writes_and_leaves) {
  begin();
  signal(SIGTERM, write_and_leave);
  raise(SIGTERM);
}

static volatile sig_atomic_t requests;

static void wind_down_or_exit(int number, siginfo_t *info, void *context) {
  if (requests++) _exit(1);
  if (old.sa_handler != SIG_DFL) old.sa_sigaction(number, info, context);
}

CASE(exits_at_the_second_signal) {
  struct sigaction action = {.sa_sigaction = wind_down_or_exit, .sa_flags = SA_SIGINFO};
  begin();
  CHECK(sigaction(SIGTERM, &action, &old) == 0);
  raise(SIGTERM);
  puts("wound down");
}

/* Its standard output is a pipe that nobody reads. */
CASE(prints_to_a_full_pipe) {
  int ends[2];
  begin();
  CHECK(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
  CHECK(system("(sleep 0.5; kill $PPID) >&- &") == 0);
  for (;;) TAU_REPORT_STATISTICS();
}

CASE(chaining_crash_handler) {
  begin();
  on_signal(SIGSEGV, count_and_chain, &old);
  write_to_null();
}

CASE(saved_and_restored) {
  begin();
  signal(SIGSEGV, signal(SIGSEGV, SIG_IGN));
  write_to_null();
}

CASE(untouched_before_first_probe) {
  for (int number = 1; number < SIGSYS; number++) {
    CHECK(sigaction(number, NULL, &old) == 0);
    CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
  }
}

static long count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  long lines = 0;
  for (int byte; (byte = getc(maps)) != EOF;) lines += byte == '\n';
  fclose(maps);
  return lines;
}

static void *probe_once(void *unused) {
  stack_t stack;
  unsigned char resident[1024];
  call("task");
  CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == 0);
  CHECK(mincore(stack.ss_sp, stack.ss_size, resident) == 0);
  for (size_t page = 0; page < stack.ss_size / getpagesize(); page++) CHECK(!(resident[page] & 1));
  return unused;
}

CASE(short_threads) {
  join_thread(start_thread(probe_once, NULL));
  long before = count_mappings();
  REPEAT(300) join_thread(start_thread(probe_once, NULL));
  CHECK(count_mappings() < before + 50);
}

CASE(null_write) {
  begin();
  write_to_null();
}
