#include "case.h"

#include <stdatomic.h>

static void *helper(void *unused) {
  call("helper");
  return unused;
}

static void two_threads(void) {
  TAU_START("running");
  join_thread(start_thread(helper, NULL));
  spin_us(2000);
}

CASE(dump) {
  two_threads();
  TAU_DB_DUMP();
  call("late");
  TAU_DB_DUMP_PREFIX("stage");
  spin_us(2000);
  TAU_STOP("running");
}

CASE(incremental) {
  call("work");
  TAU_DB_DUMP_INCR();
}

CASE(selective) {
  const char *chosen[] = {"typed"};
  TAU_PROFILE_TIMER(typed, "typed", "int (void)", TAU_USER);
  TAU_PROFILE_START(typed);
  TAU_PROFILE_STOP(typed);
  call("other");
  TAU_EVENT(Tau_get_userevent("level"), 3);
  TAU_DUMP_FUNC_NAMES();
  TAU_DUMP_FUNC_VALS(chosen, 1);
  TAU_DUMP_FUNC_VALS_incr(chosen, 1);
  TAU_DUMP_FUNC_VALS_INCR(chosen, 1);
}

CASE(purge) {
  TAU_REGISTER_EVENT(level, "level");
  TAU_START("running");
  call("forgotten");
  TAU_START("again");
  usleep(20000);
  TAU_STOP("again");
  TAU_EVENT(level, 1000);
  TAU_DB_PURGE();
  call("again");
  TAU_EVENT(level, 1);
  TAU_STOP("running");
}

CASE(profile_exit) {
  two_threads();
  TAU_PROFILE_EXIT("giving up");
  _exit(3);
}

CASE(snapshots) {
  TAU_START("running");
  call("step");
  TAU_PROFILE_SNAPSHOT("first <&>");
  call("step");
  call("new");
  TAU_EVENT(Tau_get_userevent("level"), 3);
  TAU_PROFILE_SNAPSHOT_1L("iteration", 42);
  call("step");
  TAU_STOP("running");
}

CASE(threads) { two_threads(); }

static atomic_int finished;

/* New timers, paths and events keep appearing, so that the recorder grows under the reader. */
static void *record_until_finished(void *rounds) {
  void *event = NULL;
  long round = 0;
  Tau_get_context_userevent(&event, "one");
  do {
    char name[32];
    snprintf(name, sizeof name, "leaf %ld", round++ / 50 % 100);
    TAU_START("branch");
    TAU_START(name);
    TAU_CONTEXT_EVENT(event, 1);
    TAU_STOP(name);
    TAU_STOP("branch");
  } while (!finished);
  *(long *)rounds = round;
  return NULL;
}

CASE(while_recording) {
  pthread_t threads[3];
  long rounds[3];
  call("first");
  REPEAT(3) threads[repeat] = start_thread(record_until_finished, &rounds[repeat]);
  REPEAT(25) {
    char prefix[16];
    snprintf(prefix, sizeof prefix, "live%02ld", repeat);
    TAU_DB_DUMP_PREFIX(prefix);
  }
  finished = 1;
  REPEAT(3) join_thread(threads[repeat]);
  printf("%ld", rounds[0] + rounds[1] + rounds[2]);
}
