#include <TAU.h>

int main(void) {
  TAU_START("solve");
#pragma omp parallel num_threads(2)
  {
    TAU_START("cell");
    TAU_STOP("cell");
    TAU_START("across");
  }
#pragma omp parallel num_threads(2)
  TAU_STOP("across");
  TAU_STOP("solve");
}
