/* An optimiser inlines `cell`, `half` and `blend`, and calls `touch` and `sweep_half`. */
#include "grid.h"

static double grid[8] = {1, 2, 3, 4, 5, 6, 7, 8};
static volatile int rounds = 10;

static inline double half(double value) { return value / 2; }
static inline double blend(int index) { return half(cell(grid, index) + cell(grid, index + 1)); }

__attribute__((noinline)) static void sweep_half(void) {
  for (int i = 0; i < rounds; i++) grid[i % 8] = blend(i);
}

int main(void) {
  sweep_half();
  touch();
  return grid[1] != 3;
}
