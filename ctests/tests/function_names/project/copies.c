/* `relax` and a copy of it, spelt as an optimiser would, which calls it. */
#include <unistd.h>

#define KEPT __attribute__((noinline))

KEPT void relax(void) { usleep(100000); }

static void relax_copy(void) __asm__("relax.constprop.0");
KEPT static void relax_copy(void) { relax(); }

KEPT static void helper(void) { __asm__ volatile(""); }

void other_file(void);

int main(void) {
  relax_copy();
  helper();
  other_file();
  return 0;
}
