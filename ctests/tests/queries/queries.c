#include "case.h"

static void *outer, *inner;

static void measure(void) {
  TAU_PROFILER_CREATE(outer, "factor", "", TAU_USER);
  TAU_PROFILER_CREATE(inner, "pivot", "", TAU_USER);
  TAU_PROFILER_START(outer);
  spin_us(2000);
  REPEAT(3) {
    TAU_PROFILER_START(inner);
    spin_us(1000);
    TAU_PROFILER_STOP(inner);
  }
  TAU_PROFILER_STOP(outer);
  TAU_EVENT(Tau_get_userevent("fill"), 2);
  TAU_EVENT(Tau_get_userevent("fill"), 6);
  TAU_EVENT(Tau_get_userevent("rank"), -1);
}

static int is_listed(const char *name, const char **names, int count) {
  while (count--)
    if (strcmp(names[count], name) == 0) return 1;
  return 0;
}

CASE(by_handle) {
  long calls, children;
  double inclusive, exclusive;
  measure();
  TAU_PROFILER_GET_CALLS(inner, &calls);
  TAU_PROFILER_GET_CHILD_CALLS(outer, &children);
  TAU_PROFILER_GET_INCLUSIVE_VALUES(outer, &inclusive);
  TAU_PROFILER_GET_EXCLUSIVE_VALUES(outer, &exclusive);
  CHECK(calls == 3 && children == 3);
  printf("%f %f", inclusive, exclusive);
}

CASE(by_name) {
  const char **names, **counters, *wanted[] = {"pivot", "factor"};
  double **exclusive, **inclusive;
  int count, *calls, *children;
  measure();
  TAU_GET_FUNC_NAMES(names, count);
  CHECK(is_listed("factor", names, count) && is_listed("pivot", names, count));
  Tau_theFunctionList(&names, &count);
  CHECK(is_listed("factor", names, count));
  TAU_GET_FUNC_VALS(wanted, 2, exclusive, inclusive, calls, children, counters, count);
  CHECK(count == 1 && strcmp(counters[0], "TIME") == 0);
  CHECK(calls[0] == 3 && calls[1] == 1 && children[0] == 0 && children[1] == 3);
  printf("%f %f", inclusive[1][0], exclusive[1][0]);
}

static void *other_thread(void *id) {
  TAU_REGISTER_THREAD();
  *(int *)id = Tau_get_tid();
  REPEAT(5) call("pivot");
  return NULL;
}

CASE(by_thread) {
  int other;
  long calls;
  measure();
  join_thread(start_thread(other_thread, &other));
  CHECK(Tau_get_tid() == 0 && other == 1);
  Tau_get_calls(inner, &calls, other);
  CHECK(calls == 5);
  Tau_get_calls(outer, &calls, other);
  CHECK(calls == 0);
}

CASE(counters) {
  const char **names, *filled[3] = {NULL, NULL, "untouched"};
  int count;
  TAU_GET_COUNTER_NAMES(names, count);
  CHECK(count == 1 && strcmp(names[0], "TIME") == 0);
  count = 0;
  TAU_PROFILER_GET_COUNTER_INFO(&names, &count);
  CHECK(count == 1 && strcmp(names[0], "TIME") == 0);
  Tau_the_counter_names(filled, 2);
  Tau_the_counter_names(filled + 2, 0);
  printf("%s %s", filled[0], filled[2]);
}

CASE(events) {
  const char **names, *wanted[] = {"rank", "fill"};
  double *max, *min, *mean, *squares;
  int count, *samples;
  measure();
  TAU_GET_EVENT_NAMES(names, count);
  CHECK(count == 2 && is_listed("fill", names, count) && is_listed("rank", names, count));
  TAU_GET_EVENT_VALS(wanted, 2, samples, max, min, mean);
  REPEAT(2) printf("%d %g %g %g\n", samples[repeat], max[repeat], min[repeat], mean[repeat]);
  TAU_GET_EVENT_VALS(wanted + 1, 1, samples, max, min, mean, squares);
  printf("%d %g %g %g %g\n", samples[0], max[0], min[0], mean[0], squares[0]);
}

CASE(report) {
  measure();
  TAU_REPORT_STATISTICS();
}

CASE(thread_report) {
  measure();
  TAU_REPORT_THREAD_STATISTICS();
}

CASE(call_stack) {
  call("finished");
  TAU_START("driver");
  TAU_START("stencil");
  TAU_PROFILE_CALLSTACK();
  Tau_callstack();
}
