static inline double cell(const double *grid, int index) { return grid[index % 8]; }

__attribute__((noinline)) static void touch(void) { __asm__ volatile(""); }
