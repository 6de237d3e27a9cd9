/* Prints the nanoseconds of a free and a malloc, with 1,024 blocks alive. */
#include <stdio.h>
#include <stdlib.h>

#define PER_ROUND 100000
#define ROUNDS 30
#include "rounds.h"

enum { ALIVE = 1024 };

static void *volatile blocks[ALIVE];
static size_t least, range;

static void pairs(void) {
  for (unsigned i = 0; i < PER_ROUND; i++) {
    free(blocks[i % ALIVE]);
    blocks[i % ALIVE] = malloc(least + ((i * 2654435761u >> 16) & (range - 1)));
  }
}

int main(void) {
  least = 16, range = 256;
  printf("%f\n", best_of_rounds(pairs));
  least = 64, range = 1;
  printf("%f\n", best_of_rounds(pairs));
}
