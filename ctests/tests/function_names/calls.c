#include <TAU.h>

__attribute__((noinline)) static void leaf(void) { __asm__ volatile(""); }

__attribute__((noinline)) static void middle(void) {
  TAU_START("by hand");
  leaf();
  TAU_STOP("by hand");
}

__attribute__((noinline)) static void large(void) { __asm__ volatile("nop"); }

int main(void) {
  for (int i = 0; i < 100; i++) middle();
  large();
  return 0;
}
