#include "case.h"

#include <fcntl.h>
#include <signal.h>

static void *measure(void *unused) {
  call("in the child");
  return unused;
}

CASE(child_measures_on_another_thread) {
  TAU_START("around");
  TAU_PROFILE_PARAM1L(7, "n");
  REPEAT(5) call("in the parent"), TAU_TRIGGER_EVENT("parent's", 1);
  spin_us(200e3);
  pid_t child = fork();
  if (child == 0) {
    join_thread(start_thread(measure, NULL));
    pthread_t last = start_thread((void *(*)(void *))(void (*)(void))exit, NULL);
    join_thread(last);
  }
  expect_clean_exit(child);
  TAU_STOP("around");
}

static void on_signal(int number) {
  (void)number;
  call("handler");
  TAU_TRACK_MEMORY_HERE();
}

CASE(heap_in_a_handler) {
  struct sigaction action = {.sa_handler = on_signal};
  call("outside");
  REPEAT(2) {
    sigaction(SIGUSR2, &action, NULL);
    raise(SIGUSR2);
    action.sa_flags = SA_NODEFER;
  }
}

static void *only_compute(void *unused) {
  for (;;) spin_us(1e6);
  return unused;
}

CASE(thread_without_probes) {
  call("first");
  start_thread(only_compute, NULL);
  spin_us(400e3);
  TAU_DB_DUMP_PREFIX("dump");
  spin_us(50e3);
}

static void stop_reader(void *unused) {
  (void)unused;
  TAU_STOP("reader");
}

static void *read_for_ever(void *unused) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  TAU_START("reader");
  pthread_cleanup_push(stop_reader, NULL);
  pthread_cancel(pthread_self());
  CHECK(read(ends[0], &unused, 1) == 1);
  pthread_cleanup_pop(1);
  return unused;
}

CASE(cancelled_read) {
  call("first");
  join_thread(start_thread(read_for_ever, NULL));
}

CASE(main_thread_leaves) {
  call("first");
  spin_us(50e3);
  pthread_exit(NULL);
}

CASE(heap_with_a_signal_blocked) {
  sigset_t one;
  sigemptyset(&one), sigaddset(&one, SIGPIPE), sigprocmask(SIG_BLOCK, &one, NULL);
  call("blocked");
  spin_us(50e3);
}

CASE(child_computes_first) {
  call("first");
  pid_t child = fork();
  if (child == 0) {
    struct timespec used = {0, 0};
    while (used.tv_sec == 0 && used.tv_nsec < 60000000) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    join_thread(start_thread(measure, NULL));
    if (strcmp(case_argv[1], "leaves") == 0) pthread_exit(NULL);
    pid_t grandchild = fork();
    if (grandchild == 0) _exit(0);
    expect_clean_exit(grandchild);
    exit(0);
  }
  expect_clean_exit(child);
}

static void *probe_for_ever(void *unused) {
  for (;;) call("busy");
  return unused;
}

/* Its writer is at work most of the time. */
CASE(terminated_while_tracing) {
  call("first");
  start_thread(probe_for_ever, NULL);
  usleep(atoi(case_argv[1]));
  raise(SIGTERM);
}

static pthread_key_t key;

/* glibc gives the destructors four rounds, and ours comes before this one in each. */
static void probe_in_every_round(void *value) {
  call("late");
  pthread_setspecific(key, value);
}

static void *set_key(void *unused) {
  call("early");
  pthread_setspecific(key, &key);
  return unused;
}

CASE(probe_after_the_last_destructor) {
  call("first");
  CHECK(pthread_key_create(&key, probe_in_every_round) == 0);
  join_thread(start_thread(set_key, NULL));
  TAU_START("after");
  usleep(50000);
  TAU_STOP("after");
}

static volatile sig_atomic_t is_in_malloc, is_forking;

/* A lock that a fork needs, as it needs malloc's. */
static pthread_mutex_t arena = PTHREAD_MUTEX_INITIALIZER;

static void lock_arena(void) {
  is_forking = 1;
  if (is_in_malloc) pthread_mutex_lock(&arena), pthread_mutex_unlock(&arena);
}

/* Before any constructor, so that this handler runs after the library's. */
static void add_fork_handler(void) { pthread_atfork(lock_arena, NULL, NULL); }
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = add_fork_handler;

static void use_a_new_name(int number) {
  (void)number;
  if (strcmp(case_argv[1], "exits") == 0) _exit(0);
  call("new name");
}

static void *probe_with_the_lock_held(void *unused) {
  call("early");
  pthread_mutex_lock(&arena);
  is_in_malloc = 1;
  while (!is_forking) usleep(1000);
  signal(SIGUSR2, use_a_new_name);
  raise(SIGUSR2);
  pthread_mutex_unlock(&arena);
  return unused;
}

CASE(fork_waits_for_a_probe) {
  call("first");
  pthread_t thread = start_thread(probe_with_the_lock_held, NULL);
  while (!is_in_malloc) usleep(1000);
  pid_t child = fork();
  if (child == 0) call("in the child"), exit(0);
  expect_clean_exit(child);
  join_thread(thread);
}

static void *fork_a_helper(void *unused) {
  if (fork() == 0) call("in the child"), exit(0);
  for (;;) pause();
  return unused;
}

static void *hold_up_the_fork(void *main_thread) {
  pthread_mutex_lock(&arena);
  is_in_malloc = 1;
  while (!is_forking) usleep(1000);
  pthread_kill(*(pthread_t *)main_thread, SIGTERM);
  usleep(50000);
  pthread_mutex_unlock(&arena);
  return NULL;
}

CASE(terminated_during_a_fork) {
  pthread_t own = pthread_self();
  call("first");
  start_thread(hold_up_the_fork, &own);
  while (!is_in_malloc) usleep(1000);
  join_thread(start_thread(fork_a_helper, NULL));
}

static void check_mask(void) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  if (sigismember(&mask, SIGTERM) || !sigismember(&mask, SIGUSR2)) _exit(1);
}

CASE(exit_handler_after_main_has_left) {
  sigset_t one;
  sigemptyset(&one), sigaddset(&one, SIGUSR2), sigprocmask(SIG_BLOCK, &one, NULL);
  call("first");
  atexit(check_mask);
  /* Without the library the process has ended by then. */
  ualarm(400000, 0);
  pthread_exit(NULL);
}

static void use_stack_and_signals(void) {
  volatile char block[3 << 20];
  for (size_t at = sizeof block; at > 0; at -= 1024) block[at - 1] = 1;
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  CHECK(!sigismember(&mask, SIGTERM));
}

/* The child's only thread ends by returning. */
static void *fork_and_return(void *unused) {
  pid_t child = fork();
  if (child == 0) call("in the child"), atexit(use_stack_and_signals);
  else expect_clean_exit(child);
  return unused;
}

CASE(exit_handler_after_a_return) {
  call("first");
  join_thread(start_thread(fork_and_return, NULL));
}

CASE(counter_closed_after_a_checkpoint) {
  call("step");
  while (access("MULTI__task-clock/profile.0.0.0", F_OK) != 0) usleep(1000);
  for (int descriptor = 3; descriptor < 2048; descriptor++) close(descriptor);
  call("step");
}

static int open_descriptors(void) {
  int count = 0;
  for (int descriptor = 0; descriptor < 2048; descriptor++) count += fcntl(descriptor, F_GETFD) != -1;
  return count;
}

CASE(many_late_threads) {
  call("first");
  CHECK(pthread_key_create(&key, probe_in_every_round) == 0);
  int before = open_descriptors();
  REPEAT(50) join_thread(start_thread(set_key, NULL));
  CHECK(open_descriptors() < before + 25);
}

CASE(child_only_computes) {
  call("first");
  pid_t child = fork();
  if (child == 0) {
    char name[64];
    snprintf(name, sizeof name, "child_%d.0.0.0", getpid());
    while (access(name, F_OK) != 0) spin_us(1e4);
    raise(SIGKILL);
  }
  CHECK(waitpid(child, NULL, 0) == child);
}
