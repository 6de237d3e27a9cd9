#include "work.h"

#define CALLED __attribute__((noinline))

CALLED static void step(void) { __asm__ volatile(""); }
CALLED static void step_twice(void) {
  step();
  step();
}

CALLED void work(void) { step_twice(); }
