/* Two OpenMP loops. The rows of a triangle grow, so the second gives its last thread the most work. */
#include <math.h>
#include <stdio.h>

enum { SIZE = 4000 };

static double square(void) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int row = 0; row < SIZE; row++)
    for (int column = 0; column < SIZE; column++) sum += log(row + column + 1.0);
  return sum;
}

static double triangle(void) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int row = 0; row < 2 * SIZE; row++)
    for (int column = 0; column < row; column++) sum += log(row + column + 1.0);
  return sum;
}

int main(void) {
  double sum = 0;
  for (int step = 0; step < 5; step++) sum += square() + triangle();
  printf("%g\n", sum);
}
