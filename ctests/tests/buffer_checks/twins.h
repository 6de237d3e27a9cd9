/* Each scenario runs on two ranks, first correctly and then with one bug. */
#ifndef TWINS_H
#define TWINS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>

#define WORLD MPI_COMM_WORLD
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

extern int rank;
/* Whether this is the twin with the bug. */
extern bool buggy;

/* Prints, for each twin, how many errors Memcheck found on this rank. */
void run_twins(const char *name, void (*scenario)(void));
/* For a scenario that has no bug. */
void run_correct(const char *name, void (*scenario)(void));
#define TWINS(scenario) run_twins(#scenario, scenario)
#define CORRECT(scenario) run_correct(#scenario, scenario)

/* Heap blocks that last until the scenario ends. */
void *undefined(size_t bytes);
void *defined(size_t bytes);

/* Branches on every byte. */
void use(const void *start, size_t bytes);
/* Counts as an error of the scenario unless it holds. */
void expect(bool condition);
bool is_defined(const void *byte);

void point_to_point(void);
void pending(void);
void datatypes(void);
void collectives(void);

#endif
