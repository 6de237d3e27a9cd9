#include "case.h"

CASE(overlap) {
  TAU_START("first");
  TAU_START("second");
  TAU_STOP("first");
  call("later");
}

CASE(not_running) {
  TAU_START("open");
  call("closed");
  TAU_STOP("closed");
  TAU_STOP("unheard of");
  call("child");
  TAU_STOP("open");
}

CASE(flood) {
  REPEAT(10000) TAU_STOP("unheard of");
  TAU_START("first");
  TAU_START("second");
  TAU_STOP("first");
}

/* Every pointer parameter of the interface. */
CASE(nulls) {
  void *handle = NULL, *event = Tau_get_userevent("event");
  const char *names[] = {NULL};
  long number;
  double value;
  TAU_START("survivor");
  Tau_start(NULL);
  Tau_stop(NULL);
  Tau_start_timer(NULL, 0);
  Tau_stop_timer(NULL);
  Tau_profile_c_timer(NULL, "a", "", TAU_USER, "TAU_USER");
  Tau_profile_c_timer(&handle, NULL, NULL, TAU_USER, NULL);
  Tau_profile_dynamic_auto(1, NULL, NULL, NULL, TAU_USER, NULL, 0);
  Tau_get_profiler(NULL, NULL, TAU_USER, NULL);
  Tau_phase_enable_once(NULL, NULL);
  Tau_dynamic_start(NULL, NULL, 0);
  Tau_dynamic_stop(NULL, NULL, 0);
  Tau_static_phase_start(NULL);
  Tau_static_phase_stop(NULL);
  Tau_profile_param1l(1, NULL);
  Tau_specify_mapping_data1(1, NULL);
  Tau_get_userevent(NULL);
  Tau_get_context_userevent(NULL, NULL);
  Tau_userevent(NULL, 1);
  Tau_context_userevent(NULL, 1);
  Tau_set_event_name(NULL, "a");
  Tau_set_event_name(event, NULL);
  Tau_event_disable_min(NULL);
  Tau_event_disable_max(NULL);
  Tau_event_disable_mean(NULL);
  Tau_event_disable_stddev(NULL);
  Tau_get_profile_group(NULL);
  Tau_enable_group_name(NULL);
  Tau_disable_group_name(NULL);
  Tau_init(3, NULL);
  Tau_init_ref(NULL, NULL);
  Tau_metadata(NULL, NULL);
  Tau_profile_snapshot(NULL);
  Tau_profile_snapshot_1l(NULL, 1);
  Tau_dump_prefix(NULL);
  Tau_dump_function_values(NULL, 1);
  Tau_dump_function_values(names, 1);
  Tau_dump_function_values_incr(NULL, -1);
  Tau_the_function_list(NULL, NULL);
  Tau_the_counter_names(NULL, 1);
  Tau_get_counter_info(NULL, NULL);
  Tau_get_event_names(NULL, NULL);
  Tau_get_event_vals(names, 1, NULL, NULL, NULL, NULL);
  Tau_get_function_values(names, 1, NULL, NULL, NULL, NULL, NULL, NULL);
  Tau_get_calls(NULL, &number, 0);
  Tau_get_child_calls(NULL, &number, 0);
  Tau_get_inclusive_values(NULL, &value, 0);
  Tau_get_exclusive_values(NULL, &value, 0);
  handle = Tau_get_profiler("survivor", "", TAU_USER, "TAU_USER");
  Tau_get_calls(handle, NULL, 0);
  Tau_get_calls(handle, &number, -1);
  Tau_get_inclusive_values(handle, &value, 1000000);
  TAU_STOP("survivor");
  Tau_global_stop();
  Tau_exit(NULL);
}

CASE(too_deep) {
  enum { ATTEMPTS = 1048576 + 1000 };
  TAU_PROFILE_TIMER(level, "level", "", TAU_USER);
  TAU_START("base");
  REPEAT(ATTEMPTS) { TAU_PROFILE_START(level); }
  REPEAT(ATTEMPTS) { TAU_PROFILE_STOP(level); }
  call("back at the base");
  TAU_STOP("base");
}

/* If each wrong stop searched the whole stack, this would take many minutes. */
CASE(wrong_stop_in_a_loop) {
  call("other");
  TAU_START("outer");
  REPEAT(500000) {
    TAU_START("leaked");
    TAU_STOP("other");
  }
  TAU_STOP("outer");
  call("other");
}
