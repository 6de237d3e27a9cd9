/* Control that does not go back the way it came. */
#include "case.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#define APART __attribute__((noinline))
#define UNMEASURED __attribute__((no_instrument_function))
#define SLEEP(milliseconds) usleep((milliseconds) * 1000)

static volatile int always = 1;
APART static void leaf(void) { __asm__ volatile(""); }

APART static void sleeper(void) { SLEEP(100); }
APART static void forwarder(void) { sleeper(); }
CASE(tail_calls) {
  forwarder();
  SLEEP(200);
  leaf();
}

APART static long odd(long left);
APART static long even(long left) { return left == 0 ? 1 : odd(left - 1); }
APART static long odd(long left) { return left == 0 ? 0 : even(left - 1); }
CASE(endless_tail_calls) { CHECK(even(always * 10000000L) == 1); }

APART static int frames_of(void **frames) { return backtrace(frames, 32); }
APART static void *next_start(void) { return dlsym(RTLD_NEXT, "Tau_start"); }
CASE(return_address) {
  void *direct[32], *indirect[32];
  int count = backtrace(direct, 32), other = frames_of(indirect);
  CHECK(other >= count && direct[count - 1] == indirect[other - 1]);
  CHECK(next_start() == (void *)Tau_start);
}

static jmp_buf target;
APART static void fail(void) {
  SLEEP(100);
  if (always) longjmp(target, 1);
}
CASE(long_jump) {
  if (!setjmp(target)) fail();
  SLEEP(200);
  call("afterwards");
}

static ucontext_t scheduler, contexts[2];
static ucontext_t *after[2] = {&scheduler, &scheduler};
APART static void give_way(int own) {
  swapcontext(&contexts[own], after[own]);
  leaf();
}
static void heavy(void) {
  REPEAT(5) {
    give_way(0);
    SLEEP(40);
  }
}
static void light(void) {
  TAU_START("by hand");
  REPEAT(5) give_way(1);
  TAU_STOP("by hand");
}
UNMEASURED static void prepare(int own, void (*body)(void), char *stack, size_t bytes) {
  getcontext(&contexts[own]);
  contexts[own].uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
  contexts[own].uc_link = &scheduler;
  makecontext(&contexts[own], body, 0);
}
APART static void resume(int own) {
  swapcontext(&scheduler, &contexts[own]);
  leaf();
}
/* The stacks are on the heap or in this frame. In a ring, one coroutine goes straight to the other. */
CASE(coroutines) {
  enum { BYTES = 1 << 17 };
  char in_frame[2 * BYTES], *stacks = strstr(case_argv[1], "frame") ? in_frame : malloc(2 * BYTES);
  int is_ring = strstr(case_argv[1], "ring") != NULL;
  prepare(0, heavy, stacks, BYTES);
  prepare(1, light, stacks + BYTES, BYTES);
  if (is_ring) after[0] = &contexts[1];
  REPEAT(6) {
    resume(0);
    if (!is_ring || repeat == 5) resume(1);
    SLEEP(50);
  }
}

static volatile sig_atomic_t handled;
APART static void in_handler(void) { handled++; }
static void on_alarm(int number) {
  (void)number;
  in_handler();
  __asm__ volatile("");
}
UNMEASURED static void alarm_every(long microseconds) {
  struct itimerval times = {{0, microseconds}, {0, microseconds}};
  CHECK(setitimer(ITIMER_REAL, &times, NULL) == 0);
}
CASE(handlers) {
  long calls = 0;
  signal(SIGALRM, on_alarm);
  alarm_every(500);
  for (; handled < 400; calls++) leaf();
  alarm_every(0);
  printf("%ld %d\n", calls, handled);
}

/* A handler's unwinder may find the thread at any instruction of any hook. */
static void *outermost;
static volatile sig_atomic_t lost;
UNMEASURED static void *outermost_frame(void) {
  void *frames[64];
  return frames[backtrace(frames, 64) - 1];
}
UNMEASURED static void unwind(int number) {
  (void)number;
  lost += outermost_frame() != outermost;
  handled++;
}
APART static void with_frame_pointer(int length) {
  volatile char array[length];
  array[0] = 0;
  leaf();
  always += array[0];
}
APART static void jumps_on(int length) {
  with_frame_pointer(length);
  with_frame_pointer(length);
}
CASE(unwinding_handler) {
  volatile char array[always];
  outermost = outermost_frame();
  signal(SIGALRM, unwind);
  alarm_every(100);
  while (handled < 4000) jumps_on(array[0] = 1);
  alarm_every(0);
  CHECK(lost == 0);
}

CASE(small_signal_stack) {
  enum { GUARD = 1 << 16, BYTES = 8192 };
  char *guard = mmap(NULL, GUARD + BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stack_t stack = {.ss_sp = guard + GUARD, .ss_size = BYTES};
  struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_ONSTACK};
  CHECK(mprotect(guard, GUARD, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0 && handled == 1);
}

APART static void begin_region(void) {
  TAU_START("region");
  leaf();
}
APART static void end_region(void) {
  Tau_global_stop();
  SLEEP(50);
  leaf();
}
CASE(helpers) {
  REPEAT(2) {
    begin_region();
    SLEEP(100);
    end_region();
  }
}
