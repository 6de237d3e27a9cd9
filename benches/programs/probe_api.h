/* The probes that the benchmarks time, in TAU's interface or, with -DUSE_GPTL, in GPTL's. */
#ifndef PROBE_API_H
#define PROBE_API_H

#ifdef USE_GPTL
#include <gptl.h>
#include <stdlib.h>

typedef struct {
  const char *name;
  int handle;
} Timer;

static inline void set_up(void) {
  if (GPTLsetutr(GPTLnanotime) != 0 || GPTLinitialize() != 0) exit(1);
}
static inline Timer new_timer(const char *name) {
  Timer timer = {name, 0};
  GPTLinit_handle(name, &timer.handle);
  return timer;
}
static inline long calls_of(Timer timer) {
  int calls = 0;
  GPTLget_count(timer.name, -1, &calls);
  return calls;
}
#define START(timer) GPTLstart_handle((timer).name, &(timer).handle)
#define STOP(timer) GPTLstop_handle((timer).name, &(timer).handle)
#define START_NAMED(name) GPTLstart(name)
#define STOP_NAMED(name) GPTLstop(name)
#define ENTER_THREAD()
#define DISABLE() GPTLdisable()

#else
#include <TAU.h>

typedef void *Timer;

static inline void set_up(void) { TAU_PROFILE_SET_NODE(0); }
static inline Timer new_timer(const char *name) {
  Timer timer = 0;
  (void)name;
  TAU_PROFILER_CREATE(timer, name, "", TAU_USER);
  return timer;
}
static inline long calls_of(Timer timer) {
  long calls = 0;
  (void)timer;
  TAU_PROFILER_GET_CALLS(timer, &calls);
  return calls;
}
#define START(timer) TAU_PROFILE_START(timer)
#define STOP(timer) TAU_PROFILE_STOP(timer)
#define START_NAMED(name) TAU_START(name)
#define STOP_NAMED(name) TAU_STOP(name)
#define ENTER_THREAD() TAU_REGISTER_THREAD()
#define DISABLE() TAU_DISABLE_GROUP(TAU_USER)
#endif

#endif
