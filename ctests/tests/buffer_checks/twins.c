/* Runs every correct twin, and the buggy ones that the arguments name: all, if they name none.
 * With TWINS_ONLY set, runs only the named scenarios. Needs no libtau if profiling is off. */
#include "twins.h"

#include <TAU.h>
#include <stdio.h>

int rank;
bool buggy;

static char **wanted;
static void *blocks[64];
static int block_count, failures;

void *undefined(size_t bytes) { return blocks[block_count++] = malloc(bytes); }

void *defined(size_t bytes) { return memset(undefined(bytes), 1, bytes); }

void use(const void *start, size_t bytes) {
  static volatile int zeros;
  for (const volatile char *byte = start; bytes > 0; bytes--)
    if (*byte++ == 0) zeros++;
}

void expect(bool condition) { failures += !condition; }

bool is_defined(const void *byte) {
  char vbits = 0;
  return VALGRIND_GET_VBITS(byte, &vbits, 1) != 3 && vbits == 0;
}

static bool is_wanted(const char *name) {
  for (char **word = wanted; *word; word++)
    if (strcmp(*word, name) == 0) return true;
  return !*wanted;
}

static void run(const char *name, void (*scenario)(void), bool with_bug) {
  if ((with_bug || getenv("TWINS_ONLY")) && !is_wanted(name)) return;
  const char *twin = with_bug ? "buggy" : "correct";
  int before = VALGRIND_COUNT_ERRORS + failures;
  buggy = with_bug;
  TAU_START(twin);
  TAU_START(name);
  scenario();
  TAU_STOP(name);
  TAU_STOP(twin);
  while (block_count > 0) free(blocks[--block_count]);
  printf("%s %s %d\n", twin, name, VALGRIND_COUNT_ERRORS + failures - before);
}

void run_correct(const char *name, void (*scenario)(void)) { run(name, scenario, false); }

void run_twins(const char *name, void (*scenario)(void)) {
  run(name, scenario, false);
  run(name, scenario, true);
}

int main(int argc, char **argv) {
  static char lines[1 << 16];
  wanted = argv + 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  setvbuf(stdout, lines, _IOLBF, sizeof lines);
  point_to_point();
  pending();
  datatypes();
  collectives();
  MPI_Finalize();
  return 0;
}
