#define TAU_PROFILEPARAM
#include "case.h"

CASE(nested) {
  TAU_PROFILE_TIMER(outer, "assemble", "void (int)", TAU_USER);
  TAU_PROFILE_DECLARE_TIMER(inner);
  TAU_PROFILE_CREATE_TIMER(inner, "element", "", TAU_FIELD | TAU_IO);
  TAU_PROFILE_START(outer);
  spin_us(3000);
  REPEAT(4) {
    TAU_PROFILE_START(inner);
    spin_us(500);
    TAU_PROFILE_STOP(inner);
  }
  TAU_PROFILE_STOP(outer);
}

CASE(wall_clock) {
  call("warm up");
  double before = now_us();
  TAU_START("sleep");
  double started = now_us();
  usleep(50000);
  double stopping = now_us();
  TAU_STOP("sleep");
  printf("%f %f", stopping - started, now_us() - before);
}

TAU_GLOBAL_TIMER_EXTERNAL(shared);
TAU_GLOBAL_TIMER(shared, "kernel", "", TAU_USER)

CASE(identity) {
  void *created;
  TAU_PROFILE_TIMER(fixed, "kernel", "", TAU_USER);
  TAU_PROFILE_TIMER(typed, "kernel", "double", TAU_USER);
  TAU_PROFILE_TIMER_DYNAMIC(dynamic, "kernel", "", TAU_USER);
  TAU_PROFILER_CREATE(created, "kernel", "", TAU_USER);
  TAU_PROFILE_START(fixed);
  TAU_STOP("kernel");
  TAU_START("kernel");
  TAU_PROFILE_STOP(dynamic);
  TAU_PROFILER_START(created);
  TAU_PROFILER_STOP(created);
  TAU_STATIC_TIMER_START("kernel");
  TAU_STATIC_TIMER_STOP("kernel");
  REPEAT(2) {
    TAU_GLOBAL_TIMER_START(shared);
    TAU_GLOBAL_TIMER_STOP();
  }
  TAU_PROFILE_START(typed);
  TAU_PROFILE_STOP(typed);
}

CASE(reused_buffer) {
  char name[64];
  REPEAT(3000) {
    snprintf(name, sizeof name, "a long name that differs only at its end %ld", repeat % 1000);
    call(name);
  }
  memset(name, 'x', sizeof name);
}

static void descend(int levels) {
  TAU_START("descend");
  spin_us(1000);
  if (levels > 1) descend(levels - 1);
  TAU_STOP("descend");
}

CASE(recursion) { descend(5); }

static void *two_steps(void *unused) {
  REPEAT(2) {
    TAU_DYNAMIC_TIMER_START("step");
    TAU_DYNAMIC_TIMER_STOP("step");
  }
  return unused;
}

CASE(dynamic) {
  two_steps(NULL);
  TAU_DYNAMIC_TIMER_START("step");
  REPEAT(2) {
    TAU_PROFILE_CREATE_DYNAMIC_AUTO(sweep, "sweep", "", TAU_USER);
    TAU_PROFILE_START(sweep);
    TAU_PROFILE_STOP(sweep);
  }
  TAU_DYNAMIC_TIMER_STOP("step");
  join_thread(start_thread(two_steps, NULL));
}

CASE(parameters) {
  static const long sizes[] = {8, -1, 8};
  REPEAT(3) {
    TAU_START("transform");
    TAU_PROFILE_PARAM1L(sizes[repeat], "n");
    call("twiddle");
    TAU_STOP("transform");
  }
  call("transform");
}

CASE(left_running) {
  TAU_START("outer");
  TAU_START("inner");
  spin_us(2000);
  exit(7);
}

CASE(top_level) {
  Tau_create_top_level_timer_if_necessary();
  Tau_create_top_level_timer_if_necessary();
  TAU_PROFILE_STMT(call("work"));
  Tau_stop_top_level_timer_if_necessary();
}

CASE(awkward_names) {
  call("line\nbreak\rreturn");
  call("operator<=>");
  call("caf\xc3\xa9 \xff");
  call("say \"hi\" <&>");
  call("");
  call("twice  spaced");
  call("twice spaced ");
}

CASE(long_names) {
  enum { LENGTH = 100000 };
  char *name = calloc(LENGTH + 1, 1);
  memset(name, 'n', LENGTH);
  call(name);
  name[LENGTH - 1] = 'm';
  call(name);
  free(name);
}
