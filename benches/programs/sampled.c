/* Work at the end of 30 frames, in pairs of rounds with a sampler on and off.
 *
 *   sampled own           switches ours by its calls
 *   sampled perf CTL ACK  switches perf through its two pipes
 *   sampled none          switches nothing, which shows the noise
 *
 * It prints the median of the pairs' overheads, in percent, and that figure's standard error. */
#include <TAU.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PAIRS = 400, FRAMES = 30, STEPS = 16000000 };

static int control, answers;

static void turn(const char *sampler, int on) {
  if (strcmp(sampler, "own") == 0) {
    on ? Tau_sampling_timer_resume() : Tau_sampling_timer_pause();
  } else if (strcmp(sampler, "perf") == 0) {
    char answer[16];
    dprintf(control, on ? "enable\n" : "disable\n");
    if (read(answers, answer, sizeof answer) <= 0) exit(1);
  }
}

__attribute__((noinline)) static unsigned long work(int frames, unsigned long state) {
  if (frames == 0)
    for (long step = 0; step < STEPS; step++) state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;
  else
    state = work(frames - 1, state);
  __asm__ volatile("" : "+r"(state));
  return state;
}

static double seconds_of_round(void) {
  struct timespec from, to;
  clock_gettime(CLOCK_MONOTONIC, &from);
  work(FRAMES, from.tv_nsec);
  clock_gettime(CLOCK_MONOTONIC, &to);
  return to.tv_sec - from.tv_sec + (to.tv_nsec - from.tv_nsec) / 1e9;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  static double percents[PAIRS];
  if (argc > 3) control = open(argv[2], O_WRONLY), answers = open(argv[3], O_RDONLY);
  for (int pair = 0; pair < PAIRS; pair++) {
    double seconds[2];
    for (int round = 0; round < 2; round++) {
      int on = (pair + round) % 2;
      turn(argv[1], on);
      seconds[on] = seconds_of_round();
    }
    percents[pair] = 100 * (seconds[1] / seconds[0] - 1);
  }
  qsort(percents, PAIRS, sizeof *percents, ascending);
  int spread = sqrt(PAIRS) / 2;
  printf("%f %f\n", percents[PAIRS / 2], (percents[PAIRS / 2 + spread] - percents[PAIRS / 2 - spread]) / 2);
  return 0;
}
