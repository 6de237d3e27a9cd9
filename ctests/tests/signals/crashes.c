#include "dying.h"

static pthread_barrier_t ready;

static void *wait_in_timer(void *unused) {
  TAU_START("waiting");
  pthread_barrier_wait(&ready);
  wait_for_ever();
  return unused;
}

static void start_waiting_thread(void) {
  pthread_barrier_init(&ready, NULL, 2);
  start_thread(wait_in_timer, NULL);
  pthread_barrier_wait(&ready);
}

CASE(signalled) {
  /* A shell starts its background jobs with some of them ignored. */
  int number = atoi(case_argv[1]);
  signal(number, SIG_DFL);
  begin();
  start_waiting_thread();
  kill(getpid(), number);
  wait_for_ever();
}

CASE(null_write) {
  begin();
  write_to_null();
  KEEP_FRAME();
}

CASE(null_call) {
  void (*volatile function)(void) = NULL;
  begin();
  function();
  KEEP_FRAME();
}

CASE(truncated_mapping) {
  volatile char *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
  begin();
  exit(*page);
}

/* The profile's writer maps memory, which could fill this hole and let the program go on. */
CASE(use_after_unmap) {
  enum { BYTES = 64 << 20 };
  begin();
  volatile char *block = mmap(NULL, BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap((void *)block, BYTES);
  block[BYTES - 4096] = 1;
}

__attribute__((noinline)) static int recurse(volatile int depth) {
  volatile char frame[256] = {1};
  if (case_argc > 1) call("probe at every level");
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static void *overflow(void *unused) {
  struct rlimit limit = {1 << 20, 1 << 20};
  setrlimit(RLIMIT_STACK, &limit);
  begin();
  recurse(0);
  return unused;
}

CASE(overflow_in_main) { overflow(NULL); }

CASE(overflow_in_thread) {
  call("first");
  join_thread(start_thread(overflow, NULL));
}

/* A host's own signal stack may be no larger than SIGSTKSZ once was. */
CASE(small_signal_stack) {
  size_t bytes = least_signal_stack() + 4096;
  char *area = mmap(NULL, bytes + 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack_t stack = {.ss_sp = area + 65536, .ss_size = bytes};
  CHECK(mprotect(area, 65536, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
  overflow(NULL);
}

__attribute__((noinline)) static void smash(void) {
  /* In a register, since on AArch64 the locals lie above the frame's address. */
  register void *volatile *frame = __builtin_frame_address(0);
  for (int word = 0; word < 16; word++) frame[word] = (void *)0x4141414141;
  write_to_null();
  KEEP_FRAME();
}

CASE(smashed_stack) {
  begin();
  smash();
  KEEP_FRAME();
}

/* With a second thread malloc takes its lock, and it follows the damaged link while it has it. */
CASE(in_malloc) {
  static void *volatile blocks[3];
  begin();
  start_waiting_thread();
  blocks[0] = malloc(5000);
  blocks[1] = malloc(5000);
  free(blocks[0]);
  ((void *volatile *)blocks[0])[1] = (void *)8;
  blocks[2] = malloc(6000);
}

/* The handle passes for an event's, and the probe faults when it reads on. */
CASE(in_probe) {
  TAU_REGISTER_EVENT(event, "real");
  char *pages = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *last_byte = pages + getpagesize() - 1;
  *last_byte = *(char *)event;
  CHECK(mprotect(last_byte + 1, getpagesize(), PROT_NONE) == 0);
  begin();
  TAU_EVENT(last_byte, 1);
}

static void *crash_when_ready(void *unused) {
  begin();
  pthread_barrier_wait(&ready);
  write_to_null();
  return unused;
}

CASE(together) {
  pthread_barrier_init(&ready, NULL, 8);
  REPEAT(7) start_thread(crash_when_ready, NULL);
  crash_when_ready(NULL);
}

static void *crash_without_probe(void *unused) {
  write_to_null();
  return unused;
}

CASE(thread_without_probes) {
  begin();
  join_thread(start_thread(crash_without_probe, NULL));
}

CASE(out_of_memory) {
  struct rlimit limit = {256 << 20, 256 << 20};
  begin();
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  for (size_t bytes = 1 << 20; bytes >= 4096; bytes /= 2) {
    while (mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) continue;
  }
  abort();
}

/* Reading this thread's timer faults, as if the program had overwritten it. */
static void *own_damaged_timer(void *unused) {
  void *timer = NULL;
  TAU_PROFILER_CREATE(timer, "damaged", "", TAU_USER);
  TAU_PROFILER_START(timer);
  memset((char *)timer + 16, 0x11, 32);
  pthread_barrier_wait(&ready);
  wait_for_ever();
  return unused;
}

CASE(damaged_recorder) {
  begin();
  pthread_barrier_init(&ready, NULL, 2);
  start_thread(own_damaged_timer, NULL);
  pthread_barrier_wait(&ready);
  start_waiting_thread();
  raise(SIGTERM);
}

CASE(full_stderr) {
  int ends[2];
  begin();
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  while (write(ends[1], "x", 1) == 1) continue;
  CHECK(fcntl(ends[1], F_SETFL, 0) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
  write_to_null();
}

CASE(unblocked_only_in_wait) {
  sigset_t term, none;
  sigemptyset(&none);
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  begin();
  sigprocmask(SIG_BLOCK, &term, NULL);
  raise(SIGTERM);
  sigsuspend(&none);
}

static void expect_death(pid_t child, int number) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == number);
}

CASE(children) {
  begin();
  pid_t child = fork();
  if (child == 0) raise(SIGTERM);
  expect_death(child, SIGTERM);

  if ((child = vfork()) == 0) kill(getpid(), SIGTERM);
  expect_death(child, SIGTERM);

  if ((child = fork()) == 0) {
    call("in child");
    raise(SIGTERM);
  }
  expect_death(child, SIGTERM);
}

CASE(snapshot_then_abort) {
  begin();
  TAU_PROFILE_SNAPSHOT("early");
  start_waiting_thread();
  abort();
}
