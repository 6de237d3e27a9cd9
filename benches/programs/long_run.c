/* Computes for the given seconds, in a thousand stacks. Prints the percentage of that time which the
 * process's other threads, all of them the profiler's, have spent on a processor. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static volatile double sink;

/* Each bit of the path chooses one of two call sites. */
static __attribute__((noinline)) void descend(unsigned path) {
  if (path == 1) {
    for (int step = 0; step < 20000; step++) sink += step;
  } else if (path & 1) {
    descend(path >> 1);
    sink += 1;
  } else {
    descend(path >> 1);
    sink *= 0.5;
  }
}

int main(int count, char **arguments) {
  double length = count > 1 ? atof(arguments[1]) : 1, end = seconds_of(CLOCK_MONOTONIC) + length;
  for (unsigned round = 0; seconds_of(CLOCK_MONOTONIC) < end; round++) descend(1024 + round % 1024);
  double own = seconds_of(CLOCK_THREAD_CPUTIME_ID);
  printf("%f\n", 100 * (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - own) / length);
  return 0;
}
