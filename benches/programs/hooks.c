/* hooks CASE: prints the nanoseconds that a call of an empty, instrumented function takes.
 * The figure is the best of several rounds, since noise only ever adds. */
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 12, PER_ROUND = 100000 };

__attribute__((noinline)) static void called(void) { __asm__ volatile(""); }
__attribute__((always_inline)) static inline void inlined(void) { __asm__ volatile(""); }

static void calls(void) {
  for (int i = 0; i < PER_ROUND; i++) called();
}

static void inlined_calls(void) {
  for (int i = 0; i < PER_ROUND; i++) inlined();
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  void (*round)(void) = strcmp(argv[1], "inlined") == 0 ? inlined_calls : calls;
  double best = 0;
  for (int i = 0; i < ROUNDS; i++) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    round();
    clock_gettime(CLOCK_MONOTONIC, &to);
    double each = ((to.tv_sec - from.tv_sec) * 1e9 + (to.tv_nsec - from.tv_nsec)) / PER_ROUND;
    if (i == 0 || each < best) best = each;
  }
  printf("%f\n", best);
  return 0;
}
