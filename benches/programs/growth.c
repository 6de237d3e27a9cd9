/* growth timers|threads|paths|queries|snapshots|purges N: makes N of them.
 * The whole process is measured from outside. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe_api.h"

static void *task(void *unused) {
  ENTER_THREAD();
  START_NAMED("task");
  STOP_NAMED("task");
  return unused;
}

/* Walks a ternary tree depth first, so that no stack is ever seen twice. Returns the steps left. */
static long walk(int levels, long steps) {
  static const char *const names[] = {"left", "middle", "right"};
  for (int child = 0; child < 3 && levels > 0 && steps > 0; child++) {
    START_NAMED(names[child]);
    steps = walk(levels - 1, steps - 1);
    STOP_NAMED(names[child]);
  }
  return steps;
}

static void call_region(long number) {
  char name[32];
  snprintf(name, sizeof name, "region %ld", number);
  START_NAMED(name);
  STOP_NAMED(name);
}

/* Makes that many timers, and asks each for its calls. Tells whether all the answers were right. */
static int query_each_of(long count) {
  long calls = 0;
  Timer *timers = calloc(count, sizeof *timers);
  for (long i = 0; i < count; i++) {
    char name[32];
    snprintf(name, sizeof name, "region %ld", i);
    timers[i] = new_timer(name);
    START(timers[i]);
    STOP(timers[i]);
  }
  for (long i = 0; i < count; i++) calls += calls_of(timers[i]);
  free(timers);
  return calls == count;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long count = atol(argv[2]);
  set_up();
  START_NAMED("main");
  if (strcmp(argv[1], "timers") == 0) {
    while (count--) call_region(count);
  } else if (strcmp(argv[1], "queries") == 0) {
    return !query_each_of(count);
  } else if (strcmp(argv[1], "snapshots") == 0) {
    while (count--) {
      TAU_METADATA_ITERATION("residual", count, "1");
      TAU_PROFILE_SNAPSHOT_1L("step", count);
    }
  } else if (strcmp(argv[1], "purges") == 0) {
    while (count--) {
      call_region(count);
      TAU_DB_PURGE();
    }
  } else if (strcmp(argv[1], "threads") == 0) {
    while (count--) {
      pthread_t thread;
      if (pthread_create(&thread, NULL, task, NULL) || pthread_join(thread, NULL)) return 1;
    }
  } else if (strcmp(argv[1], "paths") != 0 || walk(30, count) != 0) {
    return 2;
  }
  STOP_NAMED("main");
  return 0;
}
