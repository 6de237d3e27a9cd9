/* Crashes on purpose, by reading past the end of a list. */
#include <stdio.h>

typedef struct Cell {
  double mass;
  const struct Cell *next;
} Cell;

static double total_mass(const Cell *cell, int count) {
  double mass = 0;
  for (int i = 0; i < count; i++, cell = cell->next) mass += cell->mass;
  return mass;
}

int main(void) {
  Cell last = {2, NULL}, first = {1, &last};
  printf("%g\n", total_mass(&first, 3));
  return 0;
}
