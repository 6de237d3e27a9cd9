#include "case.h"

static void call_by_handle(void *timer) {
  TAU_PROFILE_START(timer);
  TAU_PROFILE_STOP(timer);
}

static void one_of_each(void) {
  TAU_PROFILE_TIMER(input, "read", "", TAU_IO);
  TAU_PROFILE_TIMER(message, "send", "", TAU_MESSAGE);
  TAU_PROFILE_TIMER(both, "stream", "", TAU_IO | TAU_MESSAGE);
  TAU_PROFILE_TIMER(named, "refine", "", TAU_GET_PROFILE_GROUP("mesh"));
  call_by_handle(input);
  call_by_handle(message);
  call_by_handle(both);
  call_by_handle(named);
}

CASE(masks) {
  TAU_DISABLE_GROUP(TAU_IO);
  one_of_each();
  TAU_DISABLE_GROUP(TAU_MESSAGE);
  REPEAT(10) one_of_each();
  TAU_DISABLE_ALL_GROUPS();
  TAU_ENABLE_GROUP(TAU_IO);
  REPEAT(100) one_of_each();
  TAU_ENABLE_ALL_GROUPS();
  TAU_DISABLE_GROUP_NAME("mesh");
  REPEAT(1000) one_of_each();
  TAU_ENABLE_GROUP_NAME("mesh");
  TAU_DISABLE_INSTRUMENTATION();
  one_of_each();
  TAU_ENABLE_INSTRUMENTATION();
  REPEAT(10000) one_of_each();
}

CASE(switched_while_running) {
  TAU_START("counted");
  TAU_DISABLE_GROUP(TAU_USER);
  TAU_START("counted");
  TAU_START("skipped");
  TAU_ENABLE_GROUP(TAU_USER);
  call("counted");
  TAU_STOP("skipped");
  TAU_STOP("counted");
  call("inside");
  TAU_DISABLE_INSTRUMENTATION();
  TAU_STOP("counted");
  TAU_START("skipped");
  TAU_ENABLE_INSTRUMENTATION();
  TAU_STOP("skipped");
  call("outside");
}

CASE(named_bits) {
  TauGroup_t taken = 0;
  char name[16];
  REPEAT(32) {
    snprintf(name, sizeof name, "group %ld", repeat);
    TauGroup_t bit = TAU_GET_PROFILE_GROUP(name);
    CHECK(bit >> 32 && !(bit & (bit - 1)) && !(bit & taken));
    CHECK(TAU_GET_PROFILE_GROUP(name) == bit);
    taken |= bit;
  }
  TAU_PROFILE_TIMER(timer, "still measured", "", TAU_GET_PROFILE_GROUP("one too many"));
  call_by_handle(timer);
}

CASE(command_line) {
  TAU_INIT(&case_argc, &case_argv);
  for (int i = 1; i < case_argc; i++) printf("%s;", case_argv[i]);
  CHECK(case_argv[case_argc] == NULL);
  one_of_each();
}

CASE(command_line_by_value) {
  TAU_PROFILE_INIT(case_argc, case_argv);
  one_of_each();
}

static void *switch_own_group(void *name) {
  TauGroup_t group = TAU_GET_PROFILE_GROUP(name);
  void *timer;
  TAU_PROFILER_CREATE(timer, name, "", group);
  REPEAT(3000000) {
    if (repeat % 2) {
      TAU_DISABLE_GROUP(group);
    } else {
      TAU_ENABLE_GROUP(group);
    }
    TAU_PROFILER_START(timer);
    TAU_PROFILER_STOP(timer);
  }
  return NULL;
}

CASE(switched_by_two_threads) {
  call("main");
  pthread_t other = start_thread(switch_own_group, "theirs");
  switch_own_group("ours");
  join_thread(other);
}
