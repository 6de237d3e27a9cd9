// One driver, into which two large functions and their accessors are inlined.
#include <ctime>
#include <vector>

#define INLINED static inline __attribute__((always_inline))

// Not a function, which would have the samples.
#define WORK_FOR(seconds)                                                     \
  for (clock_t end = clock() + (seconds) * CLOCKS_PER_SEC; clock() < end;)    \
    for (unsigned i = 1; i < 2000000; i++)                                    \
  cells[i % 64] = cells[(i - 1) % 64] / 3 + i

INLINED void forces(std::vector<double> &cells) { WORK_FOR(0.6); }
INLINED void energy(std::vector<double> &cells) { WORK_FOR(0.2); }

__attribute__((noinline)) void drive(std::vector<double> &cells) {
  forces(cells);
  energy(cells);
}

int main() {
  std::vector<double> cells(64);
  drive(cells);
  return cells[0] < 0;
}
