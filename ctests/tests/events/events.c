#include "case.h"

#include <math.h>

static void record(char *name, double value) { TAU_EVENT(Tau_get_userevent(name), value); }

CASE(plain) {
  TAU_REGISTER_EVENT(energy, "energy");
  TAU_REGISTER_EVENT(draft, "draft");
  Tau_get_userevent("never triggered");
  TAU_EVENT(energy, -2.5);
  TAU_EVENT(energy, 1e-3);
  record("energy", 6e7);
  record("debt", -3);
  TAU_EVENT(draft, 1);
  TAU_EVENT_SET_NAME(draft, "final");
  TAU_EVENT(draft, 2);
}

static void request(double bytes) {
  TAU_REGISTER_CONTEXT_EVENT(size, "request");
  TAU_CONTEXT_EVENT(size, bytes);
}

CASE(context) {
  TAU_START("load");
  request(1);
  TAU_START("parse");
  request(2);
  request(4);
  TAU_STOP("parse");
  request(8);
  TAU_STOP("load");
}

CASE(deep_context) {
  REPEAT(20) TAU_START("far");
  REPEAT(100) TAU_START("near");
  request(1);
}

CASE(disabled_statistics) {
  static void (*const disable[])(void *) = {Tau_event_disable_min, Tau_event_disable_max,
                                            Tau_event_disable_mean, Tau_event_disable_stddev};
  static char *const names[] = {"no min", "no max", "no mean", "no deviation"};
  REPEAT(4) {
    disable[repeat](Tau_get_userevent(names[repeat]));
    record(names[repeat], 2);
    record(names[repeat], 4);
  }
  TAU_REGISTER_EVENT(bare, "count only");
  TAU_EVENT_DISABLE_MIN(bare);
  TAU_EVENT_DISABLE_MAX(bare);
  TAU_EVENT_DISABLE_MEAN(bare);
  TAU_EVENT_DISABLE_STDDEV(bare);
  TAU_EVENT(bare, 5);
}

CASE(not_finite) {
  record("ratio", 1);
  record("ratio", NAN);
  record("ratio", -INFINITY);
  record("ratio", 3);
}

CASE(collectives) {
  TAU_BCAST_DATA(1);
  TAU_REDUCE_DATA(2);
  TAU_ALLTOALL_DATA(3);
  TAU_SCATTER_DATA(4);
  TAU_GATHER_DATA(5);
  TAU_ALLREDUCE_DATA(6);
  TAU_ALLGATHER_DATA(7);
  TAU_REDUCESCATTER_DATA(8);
  TAU_SCAN_DATA(9);
  TAU_SCAN_DATA(2147483647);
}

CASE(messages) {
  TAU_START("halo");
  TAU_START("send");
  TAU_TRACE_SENDMSG(0, 2, 100);
  TAU_TRACE_SENDMSG(0, 5, 300);
  TAU_STOP("send");
  TAU_TRACE_RECVMSG(0, 2, 50);
  TAU_STOP("halo");
}

static pthread_barrier_t gate;

static void *register_at_once(void *unused) {
  pthread_barrier_wait(&gate);
  TAU_REGISTER_EVENT(plain, "plain");
  TAU_REGISTER_CONTEXT_EVENT(placed, "placed");
  TAU_PROFILE_TIMER(timer, "timer", "", TAU_USER);
  TAU_PROFILE_START(timer);
  TAU_EVENT(plain, 1);
  TAU_CONTEXT_EVENT(placed, 2);
  TAU_PROFILE_STOP(timer);
  return unused;
}

CASE(racing_registration) {
  pthread_t threads[15];
  pthread_barrier_init(&gate, NULL, 16);
  REPEAT(15) threads[repeat] = start_thread(register_at_once, NULL);
  register_at_once(NULL);
  REPEAT(15) join_thread(threads[repeat]);
}

CASE(muse) {
  TAU_ENABLE_TRACKING_MUSE_EVENTS();
  TAU_TRACK_MUSE_EVENTS();
  TAU_DISABLE_TRACKING_MUSE_EVENTS();
  call("work");
}
