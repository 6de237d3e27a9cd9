/* hooks CASE: prints the nanoseconds that a call of an empty, instrumented function takes. */
#include <stdio.h>
#include <string.h>

#include "rounds.h"

#define EMPTY(name) \
  __attribute__((noinline)) static void name(void) { __asm__ volatile("# " #name); }

EMPTY(called)
EMPTY(other)
__attribute__((noinline)) static void jumping(void) { called(); }

static void calls(void) {
  for (int i = 0; i < PER_ROUND; i++) called();
}

static void calls_in_turn(void) {
  for (int i = 0; i < PER_ROUND / 2; i++) {
    called();
    other();
  }
}

static void tail_calls(void) {
  for (int i = 0; i < PER_ROUND / 2; i++) jumping();
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  void (*round)(void) = calls;
  if (strcmp(argv[1], "in_turn") == 0) round = calls_in_turn;
  if (strcmp(argv[1], "tail") == 0) round = tail_calls;
  printf("%f\n", best_of_rounds(round));
  return 0;
}
