#include "work.h"

static void step(void) { __asm__ volatile(""); }
static void step_twice(void) {
  step();
  step();
}

void work(void) { step_twice(); }
