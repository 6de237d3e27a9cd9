/* Fork handlers that were registered before the library's, as those of the program's libraries are. */
#include "case.h"

#include <semaphore.h>

static void (*before)(void), (*in_child)(void);
static __thread int holds_heap;

static void on_before(void) {
  if (before) before();
}

static void on_parent(void) { holds_heap = 0; }

static void on_child(void) {
  holds_heap = 0;
  if (in_child) in_child();
}

static void add_handlers(void) { pthread_atfork(on_before, on_parent, on_child); }
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = add_handlers;

static void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

static void *help(void *unused) {
  call("helper");
  return unused;
}

static void run_helper(void) { join_thread(start_thread(help, NULL)); }

/* The library waits 10 s for a fork that never ends. */
static void begin(void) {
  alarm(9);
  call("main");
  start_thread(idle, NULL);
}

static void *fork_once(void *unused) {
  pid_t child = fork();
  if (child == 0) call("child"), exit(0);
  expect_clean_exit(child);
  return unused;
}

CASE(waiting_for_threads) {
  before = in_child = run_helper;
  begin();
  fork_once(NULL);
}

static sem_t is_forking;

static void take_a_while(void) {
  CHECK(sem_post(&is_forking) == 0);
  usleep(100000);
}

static void *fork_and_idle(void *unused) {
  if (fork() == 0) raise(SIGKILL);
  return idle(unused);
}

CASE(exit_meanwhile) {
  CHECK(sem_init(&is_forking, 0, 0) == 0);
  before = take_a_while;
  begin();
  start_thread(fork_and_idle, NULL);
  while (sem_wait(&is_forking) != 0) continue;
}

/* An allocator such as jemalloc holds its locks from one handler to the next. */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);

static void *unless_held(void *block) {
  CHECK(!holds_heap);
  return block;
}

void *malloc(size_t size) { return unless_held(__libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return unless_held(__libc_calloc(count, size)); }
void *realloc(void *block, size_t size) { return unless_held(__libc_realloc(block, size)); }
void free(void *block) { __libc_free(unless_held(block)); }

static void hold_heap(void) { holds_heap = 1; }

CASE(heap_held) {
  before = hold_heap;
  fork_once(NULL);
  begin();
  fork_once(NULL);
  join_thread(start_thread(fork_once, NULL));
}
