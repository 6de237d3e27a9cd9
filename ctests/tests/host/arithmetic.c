/* Prints a digest of libm's results. Rust's runtime carries functions of the same names. */
#include <TAU.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  uint64_t digest = 0;
  TAU_START("arithmetic");
  for (int i = 1; i <= 20000; i++) {
    volatile double x = i * 0.37;
    double results[] = {cbrt(x), cbrtf(x), sqrt(x), fmod(x, 0.7), fma(x, x, 0.1), rint(x), fdim(x, 9), exp(-x)};
    for (size_t k = 0; k < sizeof results / sizeof *results; k++) {
      uint64_t bits;
      memcpy(&bits, &results[k], sizeof bits);
      digest = digest * 1000003 + bits;
    }
  }
  TAU_STOP("arithmetic");
  printf("%llx", (unsigned long long)digest);
  return 0;
}
