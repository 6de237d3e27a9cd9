/* A function's first call, a few words below a page that cannot be read. */
#include <sys/mman.h>
#include <ucontext.h>

enum { BYTES = 1 << 20 };
static volatile int calls;

__attribute__((noinline)) static void at_top(void) { calls++; }

static void begin(void) {
#ifdef __x86_64__
  /* With AVX-512 not in use, a hook saves less of the processor's state. */
  static const _Alignas(64) char initial[4096];
  if (__builtin_cpu_supports("avx512f")) __asm__ volatile("xrstor %0" : : "m"(initial), "a"(0xe0), "d"(0));
#endif
  at_top();
  calls++;
}

int main(void) {
  ucontext_t home, away;
  char *stack = mmap(0, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mprotect(stack + BYTES, BYTES, PROT_NONE) != 0 || getcontext(&away) != 0) return 1;
  away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = BYTES};
  away.uc_link = &home;
  makecontext(&away, begin, 0);
  return swapcontext(&home, &away) != 0 || calls != 2;
}
