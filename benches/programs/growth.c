/* growth timers|threads|paths N: makes N of them. The whole process is measured from outside. */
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

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long count = atol(argv[2]);
  set_up();
  START_NAMED("main");
  if (strcmp(argv[1], "timers") == 0) {
    while (count--) {
      char name[32];
      snprintf(name, sizeof name, "region %ld", count);
      START_NAMED(name);
      STOP_NAMED(name);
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
