/* hooks CASE: prints the nanoseconds that a call of an empty, instrumented function takes. */
#include <stdio.h>
#include <string.h>

#include "rounds.h"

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
  printf("%f\n", best_of_rounds(strcmp(argv[1], "inlined") == 0 ? inlined_calls : calls));
  return 0;
}
