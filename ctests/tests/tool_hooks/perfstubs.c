/* Calls the tool's side of PerfStubs, with the types that PerfStubs gives it. */
#include "case.h"

struct timer_data {
  unsigned timers, threads, metrics;
  char **timer_names, **metric_names;
  double *values;
};
struct counter_data {
  unsigned counters, threads;
  char **names;
  double *samples, *total, *min, *max, *squares;
};
struct metadata {
  unsigned count;
  char **names, **values;
};

void ps_tool_initialize(void), ps_tool_finalize(void), ps_tool_dump_data(void);
void ps_tool_pause_measurement(void), ps_tool_resume_measurement(void), ps_tool_stop_current(void);
void *ps_tool_timer_create(const char *), *ps_tool_create_counter(const char *);
void ps_tool_timer_start(void *), ps_tool_timer_stop(void *), ps_tool_sample_counter(void *, double);
void ps_tool_start_string(const char *), ps_tool_stop_string(const char *);
void ps_tool_set_parameter(const char *, long), ps_tool_set_metadata(const char *, const char *);
void ps_tool_dynamic_phase_start(const char *, int), ps_tool_dynamic_phase_stop(const char *, int);
void ps_tool_get_timer_data(struct timer_data *), ps_tool_free_timer_data(struct timer_data *);
void ps_tool_get_counter_data(struct counter_data *), ps_tool_free_counter_data(struct counter_data *);
void ps_tool_get_metadata(struct metadata *), ps_tool_free_metadata(struct metadata *);

static void measure(void) {
  ps_tool_initialize();
  void *timer = ps_tool_timer_create("solve"), *counter = ps_tool_create_counter("bytes");
  REPEAT(3) {
    if (repeat == 2) ps_tool_pause_measurement();
    ps_tool_timer_start(timer);
    ps_tool_timer_stop(timer);
  }
  ps_tool_resume_measurement();
  ps_tool_sample_counter(counter, 2);
  ps_tool_sample_counter(counter, 5);
  ps_tool_set_metadata("mesh", "coarse");
}

CASE(calls) {
  measure();
  ps_tool_dump_data();
  ps_tool_finalize();
  ps_tool_start_string("named");
  ps_tool_set_parameter("size", 8);
  ps_tool_stop_string("named");
  ps_tool_start_string("named");
  ps_tool_stop_current();
  ps_tool_dynamic_phase_start("step", 7);
  ps_tool_dynamic_phase_stop("step", 7);
}

CASE(queries) {
  measure();
  struct timer_data timers;
  ps_tool_get_timer_data(&timers);
  CHECK(timers.timers == 2 && timers.threads == 1 && timers.metrics == 3);
  CHECK(!strcmp(timers.timer_names[1], "solve") && timers.values[3] == 2);
  CHECK(!strcmp(timers.metric_names[1], "Inclusive_TIME") && timers.values[1] > timers.values[2]);
  ps_tool_free_timer_data(&timers);
  ps_tool_free_timer_data(&timers);

  struct counter_data counters;
  ps_tool_get_counter_data(&counters);
  CHECK(counters.counters == 1 && !strcmp(counters.names[0], "bytes") && *counters.samples == 2);
  CHECK(*counters.total == 7 && *counters.min == 2 && *counters.max == 5 && *counters.squares == 29);
  ps_tool_free_counter_data(&counters);

  struct metadata pairs;
  ps_tool_get_metadata(&pairs);
  for (unsigned i = 0; i < pairs.count; i++)
    if (!strcmp(pairs.names[i], "Thread 0:mesh")) puts(pairs.values[i]);
  ps_tool_free_metadata(&pairs);
}
