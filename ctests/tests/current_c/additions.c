#include "case.h"

#include <dlfcn.h>

#define SAME(text, expected) CHECK(strcmp(text, expected) == 0)

CASE(triggers) {
  char name[16] = "first";
  TAU_REGISTER_EVENT(first, "first");
  TAU_EVENT(first, 1);
  TAU_TRIGGER_EVENT(name, 2);
  strcpy(name, "second");
  TAU_START("step");
  TAU_TRIGGER_CONTEXT_EVENT(name, 3);
  TAU_STOP("step");
  TAU_EVENT_SET_NAME(first, "renamed");
  TAU_TRIGGER_EVENT("first", 4);
}

CASE(context_switched_off) {
  TAU_REGISTER_CONTEXT_EVENT(size, "size");
  TAU_START("step");
  TAU_CONTEXT_EVENT(size, 1);
  TAU_DISABLE_CONTEXT_EVENT(size);
  TAU_CONTEXT_EVENT(size, 2);
  TAU_TRIGGER_CONTEXT_EVENT("size", 3);
  TAU_ENABLE_CONTEXT_EVENT(size);
  TAU_CONTEXT_EVENT(size, 4);
  TAU_STOP("step");
}

static void run(void *timer) {
  TAU_PROFILER_START(timer);
  TAU_PROFILER_STOP(timer);
}

CASE(labels) {
  TAU_PROFILE_TIMER(timer, "solve", "void (int)", TAU_DEFAULT);
  SAME(TAU_PROFILE_TIMER_GET_NAME(timer), "solve");
  SAME(TAU_PROFILE_TIMER_GET_TYPE(timer), "void (int)");
  SAME(TAU_PROFILE_TIMER_GET_GROUP_NAME(timer), "TAU_DEFAULT");
  CHECK(TAU_PROFILE_TIMER_GET_GROUP(timer) == TAU_DEFAULT);
  run(timer);
  TAU_PROFILE_TIMER_SET_NAME(timer, "relax");
  SAME(TAU_PROFILE_TIMER_GET_TYPE(timer), "void (int)");
  TAU_PROFILE_TIMER_SET_TYPE(timer, "[grid 2]");
  TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, "SOLVER");
  TAU_PROFILE_TIMER_SET_GROUP(timer, TAU_IO);
  CHECK(TAU_PROFILE_TIMER_GET_GROUP(timer) == TAU_IO);
  run(timer);
  TAU_DISABLE_GROUP(TAU_IO);
  run(timer);
}

CASE(exclusion) {
  TAU_PROFILE_TIMER(marked, "marked", "", TAU_IO);
  TAU_PROFILE_TIMER(usual, "usual", "", TAU_DEFAULT);
  call("tiny early");
  TAU_EXCLUDE_FUNCTION(marked);
  TAU_EXCLUDE_FUNCTION_BY_NAME("tiny");
  TAU_PROFILE_START(marked); /* Counts: exclusion is not yet in force. */
  TAU_ENABLE_FUNCTION_EXCLUSION();
  TAU_PROFILE_STOP(marked);
  run(marked);
  run(usual); /* Counts. */
  call("tiny early");
  call("tiny late");
  CHECK(TAU_PROFILE_TIMER_GET_GROUP(marked) == TAU_IO);
  TAU_INCLUDE_FUNCTION_BY_NAME("tiny");
  call("tiny late"); /* Counts. */
  TAU_DISABLE_FUNCTION_EXCLUSION();
  TAU_EXCLUDE_DEFAULT_GROUP();
  run(marked); /* Counts. */
  run(usual);
  TAU_INCLUDE_DEFAULT_GROUP();
  TAU_ENABLE_FUNCTION_EXCLUSION();
  TAU_INCLUDE_FUNCTION(marked);
  run(marked); /* Counts. */
  run(usual);  /* Counts. */
}

CASE(walk) {
  const char *name;
  TAU_QUERY_DECLARE_EVENT(event);
  TAU_PROFILE_TIMER(typed, "inner", "int (void)", TAU_USER);
  TAU_START("outer");
  TAU_PROFILE_START(typed);
  TAU_QUERY_GET_CURRENT_EVENT(event);
  TAU_PROFILE_STOP(typed);
  TAU_STOP("outer");
  while (event) {
    TAU_QUERY_GET_EVENT_NAME(event, name);
    puts(name);
    TAU_QUERY_GET_PARENT_EVENT(event);
  }
  TAU_QUERY_GET_EVENT_NAME(event, name);
  CHECK(name == NULL);
}

static void *check_thread(void *unused) {
  CHECK(TAU_PROFILE_GET_THREAD() == 1);
  TAU_PROFILE_SET_THREAD(1);
  TAU_PROFILE_SET_THREAD(7);
  return unused;
}

CASE(identity) {
  CHECK(TAU_PROFILE_GET_NODE() == 5 && TAU_PROFILE_GET_THREAD() == 0);
  TAU_PROFILE_SET_NODE(3);
  TAU_PROFILE_SET_CONTEXT(2);
  CHECK(TAU_PROFILE_GET_NODE() == 3 && TAU_PROFILE_GET_CONTEXT() == 2);
  join_thread(start_thread(check_thread, NULL));
}

CASE(call_metadata) {
  TAU_STATIC_PHASE_START("setup");
  call("step");
  TAU_START("step");
  TAU_CONTEXT_METADATA("input", "replaced");
  TAU_CONTEXT_METADATA("input", "a < b");
  TAU_PHASE_METADATA("mesh", "fine");
  TAU_STOP("step");
  TAU_START("step");
  TAU_CONTEXT_METADATA("input", "c");
  TAU_STOP("step");
  TAU_STATIC_PHASE_STOP("setup");
  TAU_METADATA_ITERATION("residual", 12, "1e-9");
}

CASE(nested_metadata) {
  TAU_METADATA_STRING(name, "cube");
  TAU_METADATA_INTEGER(cells, 1234567);
  TAU_METADATA_DOUBLE(step, 0.25);
  TAU_METADATA_TRUE(periodic);
  TAU_METADATA_ARRAY(sizes, 1);
  TAU_METADATA_OBJECT(mesh, "name", name);
  TAU_METADATA_ARRAY_PUT(sizes, 0, cells);
  TAU_METADATA_ARRAY_PUT(sizes, 1, step);
  TAU_METADATA_OBJECT_PUT(mesh, "sizes", sizes);
  TAU_METADATA_OBJECT_PUT(mesh, "itself", mesh);
  TAU_STRUCTURED_METADATA("mesh", mesh);
  TAU_STRUCTURED_METADATA("periodic", periodic);
}

CASE(footprint_and_load) {
  TAU_START("step");
  TAU_TRACK_MEMORY_FOOTPRINT_HERE();
  TAU_TRACK_LOAD_HERE();
  TAU_DISABLE_TRACKING_LOAD();
  TAU_TRACK_LOAD_HERE();
  TAU_ENABLE_TRACKING_LOAD();
  TAU_TRACK_LOAD_HERE();
  TAU_STOP("step");
}

static void await_event(const char *name) {
  for (int *samples = NULL; !samples || *samples == 0; usleep(1000)) {
    double *max, *min, *mean, *squares;
    Tau_get_event_vals(&name, 1, &samples, &max, &min, &mean, &squares);
  }
}

CASE(periodic) {
  TAU_TRACK_MEMORY_FOOTPRINT();
  await_event("Memory Footprint (VmRSS) (KB)");
  await_event("System load");
}

CASE(heap_at_boundaries) {
  static void *volatile block;
  TAU_START("outer");
  REPEAT(2) {
    TAU_START("grow");
    block = malloc(8 << 20);
    TAU_STOP("grow");
    TAU_START("shrink");
    free(block);
    TAU_STOP("shrink");
  }
  TAU_STOP("outer");
}

CASE(sizes) {
  TAU_SCATTERV_DATA(1);
  TAU_IREDUCESCATTER_BLOCK_DATA(2);
  TAU_INALLTOALLWC_DATA(3);
  TAU_START("wait");
  TAU_WAIT_DATA(4);
  TAU_STOP("wait");
}

CASE(todays_functions) {
  void *timer;
  CHECK(Tau_pure_search_for_function("pure", 0) == NULL);
  Tau_pure_start("pure");
  Tau_pure_stop("pure");
  timer = Tau_pure_search_for_function("pure", 0);
  CHECK(timer == Tau_get_function_info("pure", "", TAU_USER, "TAU_USER"));
  Tau_lite_start_timer(timer, 0);
  Tau_lite_stop_timer(timer);
  Tau_start_timer(timer, 0, Tau_get_thread());
  Tau_stop_current_timer();
  Tau_dynamic_start("step", 0);
  Tau_dynamic_stop("step", 0);
}

CASE(looked_up) {
  const char *names[] = {"Tau_get_thread",
                         "Tau_trigger_context_event",
                         "Tau_trigger_context_event_thread",
                         "Tau_profile_exit_all_tasks",
                         "Tau_profile_exit_all_threads",
                         "Tau_profile_exit_most_threads"};
  void (*trigger)(const char *, double, int);
  call("linked");
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) CHECK(dlsym(RTLD_DEFAULT, names[i]));
  *(void **)&trigger = dlsym(RTLD_DEFAULT, names[2]);
  trigger("found", 1, 0);
}

CASE(not_offered) {
  REPEAT(2) {
    TAU_TRACK_POWER();
    TAU_TRACK_MPI_T_HERE();
    TAU_MEMDBG_PROTECT_ABOVE(1);
    TAU_SET_USER_CLOCK(1.5);
  }
  call("goes on");
}
