#include "case.h"

static int task;

static void *finish_request(void *unused) {
  TAU_START_TASK("reply", task);
  TAU_STOP_TASK("reply", task);
  TAU_STOP_TASK("request", task);
  return unused;
}

CASE(handed_over) {
  TAU_CREATE_TASK(task);
  CHECK(task == 1);
  TAU_START("main");
  TAU_START_TASK("request", task);
  CHECK(Tau_get_current_stack_depth(task) == 1);
  CHECK(strcmp(Tau_get_current_timer_name(task), "request") == 0);
  TAU_STOP("main");
  join_thread(start_thread(finish_request, NULL));
  CHECK(Tau_get_current_stack_depth(task) == 0);
}

static void *crowd_in(void *unused) {
  REPEAT(20000) {
    TAU_START_TASK("work", task);
    TAU_TRIGGER_EVENT_THREAD("on task", 2, task);
    TAU_TRIGGER_CONTEXT_EVENT_THREAD("on main", 3, 0);
    TAU_STOP_TASK("work", task);
  }
  return unused;
}

CASE(contended) {
  pthread_t threads[4];
  TAU_CREATE_TASK(task);
  for (int i = 0; i < 4; i++) threads[i] = start_thread(crowd_in, NULL);
  REPEAT(20000) {
    call("own");
    TAU_TRIGGER_EVENT("on main", 3);
  }
  for (int i = 0; i < 4; i++) join_thread(threads[i]);
}

CASE(own_number) {
  void *timer;
  TAU_START_TASK("outer", 0);
  TAU_PROFILER_CREATE(timer, "inner", "", TAU_USER);
  TAU_PROFILER_START_TASK(timer, TAU_PROFILE_GET_THREAD());
  TAU_TRIGGER_CONTEXT_EVENT_THREAD("size", 4, 0);
  TAU_PROFILER_STOP(timer);
  TAU_STOP("outer");
}

static void *intrude(void *unused) {
  TAU_START_TASK("intruder", 0);
  return unused;
}

CASE(wrong_numbers) {
  call("own");
  join_thread(start_thread(intrude, NULL));
  TAU_START_TASK("nowhere", -1);
  TAU_TRIGGER_EVENT_THREAD("nowhere", 1, 1000000);
  CHECK(Tau_dump_prefix_task("nowhere", 1) == -1);
}

void Tau_metadata_task(char *name, const char *value, int task);

CASE(never_created) {
  Tau_metadata_task("device", "gpu 1", 2);
  TAU_CREATE_TASK(task);
  CHECK(task == 1);
  Tau_pure_start_task_group("kernel", 2, "DEVICE");
  Tau_stop_current_timer_task(2);
  TAU_CREATE_TASK(task);
  CHECK(task == 3);
}

CASE(many) {
  REPEAT(70) TAU_CREATE_TASK(task);
  for (int each = 1; each <= task; each++) TAU_TRIGGER_EVENT_THREAD("number", each, each);
}

CASE(read_and_dumped) {
  void *outer, *inner;
  long calls, child_calls;
  double inclusive[TAU_MAX_COUNTERS], exclusive[TAU_MAX_COUNTERS];
  TAU_CREATE_TASK(task);
  TAU_PROFILER_CREATE(outer, "outer", "", TAU_USER);
  TAU_PROFILER_CREATE(inner, "inner", "", TAU_USER);
  Tau_start_timer(outer, 0, task);
  REPEAT(3) {
    TAU_PROFILER_START_TASK(inner, task);
    spin_us(200);
    TAU_PROFILER_STOP_TASK(inner, task);
  }
  Tau_stop_timer(outer, task);
  TAU_PROFILER_GET_CALLS_TASK(inner, &calls, task);
  TAU_PROFILER_GET_CHILD_CALLS_TASK(outer, &child_calls, task);
  TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(outer, inclusive, task);
  TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(outer, exclusive, task);
  CHECK(calls == 3 && child_calls == 3 && inclusive[0] - exclusive[0] > 590);
  TAU_DB_DUMP_PREFIX_TASK("early", task);
}

CASE(exit_calls) {
  TAU_CREATE_TASK(task);
  TAU_START("main");
  TAU_START_TASK("left running", task);
  Tau_profile_exit_most_threads();
  CHECK(Tau_get_current_stack_depth(task) == 0 && Tau_get_current_stack_depth(0) == 1);
  Tau_profile_exit_all_threads();
  CHECK(Tau_get_current_stack_depth(0) == 0);
  TAU_STOP("main");
  TAU_STOP_TASK("left running", task);
  _exit(0);
}

CASE(forked) {
  pid_t child;
  TAU_CREATE_TASK(task);
  TAU_TRIGGER_EVENT_THREAD("parent's", 1, task);
  if ((child = fork()) == 0) {
    TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA);
    TAU_TRIGGER_EVENT_THREAD("child's", 2, task);
    exit(0);
  }
  expect_clean_exit(child);
}

static void *report_to_main(void *value) {
  TAU_TRIGGER_EVENT_THREAD("reported", *(double *)value, 0);
  return NULL;
}

CASE(purged) {
  double before = 1, after = 2;
  call("own");
  join_thread(start_thread(report_to_main, &before));
  TAU_DB_PURGE();
  join_thread(start_thread(report_to_main, &after));
}

CASE(set_by_hand) {
  void *run, *imported;
  long calls;
  double values[TAU_MAX_COUNTERS] = {2e8};
  TAU_CREATE_TASK(task);
  TAU_PROFILER_CREATE(run, "run", "", TAU_USER);
  TAU_PROFILER_CREATE(imported, "imported", "", TAU_USER);
  REPEAT(5) {
    TAU_PROFILER_START_TASK(run, task);
    TAU_PROFILER_STOP_TASK(run, task);
    if (repeat == 2) TAU_PROFILER_SET_CALLS_TASK(run, 100, task);
  }
  TAU_PROFILER_GET_CALLS_TASK(run, &calls, task);
  CHECK(calls == 102);
  TAU_PROFILER_SET_CALLS_TASK(imported, 7, task);
  TAU_PROFILER_SET_CHILD_CALLS_TASK(imported, 3, task);
  TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(imported, values, task);
  values[0] = 5e7;
  TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(imported, values, task);
  values[0] = -1;
  TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(imported, values, task);
  TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(imported, values, task);
  CHECK(values[0] == 5e7);
}
