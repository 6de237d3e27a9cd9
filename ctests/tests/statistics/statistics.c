#include "case.h"

/* 1 to 1000 in a shuffled order, under several scales. */
CASE(event_values) {
  REPEAT(1000) {
    double value = repeat * 7 % 1000 + 1;
    TAU_EVENT(Tau_get_userevent("plain"), value);
    TAU_EVENT(Tau_get_userevent("tiny"), value * 1e-150);
    TAU_EVENT(Tau_get_userevent("huge"), value * 1e100);
    TAU_EVENT(Tau_get_userevent("negative"), value - 1001);
    TAU_EVENT(Tau_get_userevent("both signs"), value - 900);
    TAU_EVENT(Tau_get_userevent("constant"), 0.3);
  }
}

/* Prints a lower and an upper bound for each call's duration. */
CASE(durations) {
  TAU_PROFILE_TIMER(timer, "uneven", "", TAU_USER);
  REPEAT(200) {
    double before = now_us();
    TAU_PROFILE_START(timer);
    double started = now_us();
    spin_us(repeat % 50 == 0 ? 3000 : repeat % 5 == 0 ? 400 : 50);
    double stopping = now_us();
    TAU_PROFILE_STOP(timer);
    double after = now_us();
    printf("%f %f\n", stopping - started, after - before);
  }
}

CASE(frequent) {
  TAU_PROFILE_TIMER(tiny, "tiny", "", TAU_USER);
  TAU_START("driver");
  REPEAT(500000) {
    TAU_PROFILE_START(tiny);
    TAU_PROFILE_STOP(tiny);
  }
  TAU_STOP("driver");
}

CASE(frequent_parent) {
  REPEAT(5000) {
    TAU_START("parent");
    call("child");
    call("child");
    spin_us(20);
    TAU_STOP("parent");
  }
}

CASE(frequent_phase) {
  REPEAT(5000) {
    TAU_STATIC_PHASE_START("phase");
    TAU_STATIC_PHASE_STOP("phase");
  }
}
