/* Times a round of probes. The figure is the best of several, since noise only ever adds. */
#ifndef ROUNDS_H
#define ROUNDS_H

#include <time.h>

#ifndef ROUNDS
#define ROUNDS 12
#define PER_ROUND 100000
#endif

/* Nanoseconds for one probe. */
static double best_of_rounds(void (*round)(void)) {
  double best = 0;
  for (int i = 0; i < ROUNDS; i++) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    round();
    clock_gettime(CLOCK_MONOTONIC, &to);
    double each = ((to.tv_sec - from.tv_sec) * 1e9 + (to.tv_nsec - from.tv_nsec)) / PER_ROUND;
    if (i == 0 || each < best) best = each;
  }
  return best;
}

#endif
