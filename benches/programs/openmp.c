/* openmp CASE: prints the nanoseconds that an empty construct takes. OMP_NUM_THREADS sets the team. */
#include <stdio.h>
#include <string.h>

#include "rounds.h"

static void regions(void) {
  for (int i = 0; i < PER_ROUND; i++) {
#pragma omp parallel
    __asm__ volatile("");
  }
}

static void barriers(void) {
#pragma omp parallel
  for (int i = 0; i < PER_ROUND; i++) {
#pragma omp barrier
  }
}

static void tasks(void) {
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < PER_ROUND; i++) {
#pragma omp task
    __asm__ volatile("");
  }
}

static void criticals(void) {
#pragma omp parallel
  for (int i = 0; i < PER_ROUND; i++) {
#pragma omp critical
    __asm__ volatile("");
  }
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  void (*round)(void) = regions;
  if (strcmp(argv[1], "barrier") == 0) round = barriers;
  if (strcmp(argv[1], "task") == 0) round = tasks;
  if (strcmp(argv[1], "critical") == 0) round = criticals;
  printf("%f\n", best_of_rounds(round));
  return 0;
}
