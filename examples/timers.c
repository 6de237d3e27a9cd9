/* Finds square roots by Newton's method, with two timers, an event and metadata. */
#include <TAU.h>
#include <stdio.h>

static double root(double square) {
  TAU_PROFILE_TIMER(timer, "root", "", TAU_USER);
  TAU_REGISTER_EVENT(steps_taken, "Newton steps");
  TAU_PROFILE_START(timer);
  double guess = square;
  int steps = 0;
  for (; guess * guess > square * (1 + 1e-12); steps++) guess = (guess + square / guess) / 2;
  TAU_EVENT(steps_taken, steps);
  TAU_PROFILE_STOP(timer);
  return guess;
}

int main(void) {
  TAU_METADATA("Method", "Newton");
  double sum = 0;
  TAU_START("sum of roots");
  for (int square = 1; square <= 1000000; square++) sum += root(square);
  TAU_STOP("sum of roots");
  printf("%.0f\n", sum);
  return 0;
}
