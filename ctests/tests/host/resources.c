/* A program that does as it likes with its descriptors, and one that runs out of memory. */
#include "case.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* As a daemon does. Its own file then has the number that ours would have had. */
CASE(closes_descriptors) {
  REPEAT(300) {
    struct stat file;
    for (int step = 0; step < 3000; step++) call("step");
    for (int number = 3; number < 20; number++) close(number);
    CHECK(open("own", O_RDWR | O_CREAT, 0600) == 3);
    usleep(300);
    CHECK(fstat(3, &file) == 0 && file.st_size == 0);
  }
}

CASE(prints_to_closed_streams) {
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  REPEAT(300000) {
    call("step");
    CHECK(write(STDOUT_FILENO, "result\n", 7) == -1);
  }
}

static void *idle(void *unused) {
  pause();
  return unused;
}

/* The reader sees the end of a pipe only when no table holds a copy of its other end. */
CASE(closes_a_pipe) {
  int ends[2];
  char byte;
  CHECK(pipe(ends) == 0);
  start_thread(idle, NULL);
  call("step");
  while (access("profile.0.0.0", F_OK) != 0) usleep(1000);
  close(ends[1]);
  CHECK(read(ends[0], &byte, 1) == 0);
}

/* To as many more megabytes as the case's argument says. */
static void limit_memory(void) {
  long pages;
  FILE *sizes = fopen("/proc/self/statm", "r");
  CHECK(sizes && fscanf(sizes, "%ld", &pages) == 1);
  rlim_t most = pages * sysconf(_SC_PAGESIZE) + (atol(case_argv[1]) << 20);
  CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0);
}

static void fill_memory_with(void (*make)(const char *)) {
  call("early");
  limit_memory();
  REPEAT(atol(case_argv[1]) * 5000) {
    char name[32];
    snprintf(name, sizeof name, "row %ld", repeat);
    make(name);
  }
  call("early");
}

static void two_calls(const char *name) { REPEAT(2) call(name); }

static void two_values(const char *name) { REPEAT(2) TAU_TRIGGER_EVENT(name, 1 + 100 * repeat); }

static void in_context(const char *name) { REPEAT(2) TAU_TRIGGER_CONTEXT_EVENT(name, 1 + 100 * repeat); }

static void pair(const char *name) { TAU_METADATA(name, "value"); }

CASE(too_many_timers) { fill_memory_with(two_calls); }
CASE(too_many_events) { fill_memory_with(two_values); }
CASE(too_many_contexts) { fill_memory_with(in_context); }
CASE(too_many_pairs) { fill_memory_with(pair); }

/* Takes every page that is left, and keeps them to the end. */
CASE(program_takes_all_memory) {
  call("early");
  REPEAT(20000) {
    char name[32];
    snprintf(name, sizeof name, "row %ld", repeat);
    two_calls(name);
    two_values(name);
  }
  limit_memory();
  for (size_t bytes = 1 << 24; bytes >= 4096; bytes /= 2)
    while (mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) continue;
  call("early");
}

CASE(replaces_a_pair) {
  char long_value[2000] = {0};
  memset(long_value, 'x', sizeof long_value - 1);
  call("early");
  limit_memory();
  REPEAT(50000) TAU_METADATA("key", repeat % 2 ? "short" : long_value);
  CHECK(malloc(40 << 20));
}
