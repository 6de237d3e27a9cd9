/* Functions that are left without a return. `jumps NAME` runs one case. */
#define _GNU_SOURCE
#include <TAU.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define UNMEASURED __attribute__((no_instrument_function))
#define INLINED static inline __attribute__((always_inline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static jmp_buf target;
static volatile int always = 1;

APART static void leaf(void) { USE(0); }
APART static void jump(void) {
  if (always) longjmp(target, 1);
}
APART static void middle(void) {
  TAU_START("by hand");
  jump();
  TAU_STOP("by hand");
}
/* Its frame reaches below those that the jump has left. */
APART static void large(void) {
  char buffer[4096];
  USE(buffer);
}

APART static void repeated(void) {
  for (volatile int i = 0; i < 100; i++)
    if (!setjmp(target)) middle();
  large();
}

APART static void descend(int depth) {
  if (depth == 0) {
    jump();
  } else if (depth != 3) {
    descend(depth - 1);
  } else if (!setjmp(target)) {
    descend(depth - 1);
  }
  if (depth == 4) leaf();
}

APART static void first(void) { jump(); }
APART static void second(void) {
  USE(0);
  jump();
}
APART static void dispatch(void) {
  static void (*volatile steps[])(void) = {first, second};
  for (volatile int i = 0; i < 4; i++)
    if (!setjmp(target)) steps[i % 2]();
}

INLINED void inner(void) { leaf(); }
INLINED void outer(void) {
  inner();
  inner();
}
APART static void elastic(int bytes) {
  char buffer[bytes];
  _Alignas(64) char aligned[64];
  USE(buffer);
  USE(aligned);
  outer();
}

static void handler(int signal) {
  (void)signal;
  leaf();
}
APART static void interrupted(void) {
  raise(SIGUSR1);
  large();
}
/* The handler's stack lies above the frames that it interrupts. */
UNMEASURED static void on_signal_stack(void) {
  char memory[1 << 17];
  stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  if (sigaltstack(&stack, NULL) != 0 || sigaction(SIGUSR1, &action, NULL) != 0) abort();
  interrupted();
  exit(0);
}

APART static void begin_timer(void) { TAU_START("by hand"); }
APART static void end_timer(void) { TAU_STOP("by hand"); }
APART static void with_helpers(void) {
  begin_timer();
  leaf();
  end_timer();
}

static void *worker(void *unused) {
  for (int i = 0; i < 1000; i++) leaf();
  pthread_exit(unused);
}

UNMEASURED int main(int argc, char **argv) {
#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)
  if (IS("repeated")) repeated();
  if (IS("recursion")) descend(4);
  if (IS("helpers")) with_helpers();
  if (IS("dispatch")) dispatch();
  if (IS("signal_stack")) on_signal_stack();
  if (IS("elastic"))
    for (volatile int bytes = 1 << 16; bytes > 1; bytes >>= 4) elastic(bytes);
  if (IS("hot"))
    for (int i = 0; i < 3000000; i++) leaf();
  if (IS("threads")) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  }
  return 0;
}
