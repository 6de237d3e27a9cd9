/* Uses every macro of the original interface, in C89 that is also C++. HEADER names the one header. */
#define TAU_PROFILEPARAM
#include HEADER

void *handle;
const char **names, **counters;
double **exclusive, **inclusive, *greatest, *least, *mean, *squares, value[1];
int how_many, counter_count, *calls, *children, statements;
long number;

TAU_GLOBAL_TIMER_EXTERNAL(everywhere);
TAU_GLOBAL_PHASE_EXTERNAL(era);
TAU_GLOBAL_TIMER(everywhere, "global timer", "", TAU_USER)
TAU_GLOBAL_PHASE(era, "global phase", "", TAU_USER)

static void timers(void) {
  TAU_PROFILE_DECLARE_TIMER(declared);
  TAU_PROFILE_TIMER(fixed, "fixed", "", TAU_DEFAULT);
  TAU_PROFILE_TIMER_DYNAMIC(dynamic, "dynamic", "", TAU_USER1);
  TAU_PROFILE_CREATE_DYNAMIC_AUTO(numbered, "numbered", "", TAU_USER);
  TAU_PROFILE_CREATE_TIMER(declared, "declared", "", TAU_USER);
  TAU_PROFILER_CREATE(handle, "created", "", TAU_USER);
  TAU_PROFILE_START(fixed);
  TAU_PROFILE_PARAM1L(1, "n");
  TAU_PROFILE_CALLSTACK();
  TAU_PROFILE_STOP(fixed);
  TAU_PROFILE_START(declared);
  TAU_PROFILE_STOP(declared);
  TAU_PROFILE_START(dynamic);
  TAU_PROFILE_STOP(dynamic);
  TAU_PROFILE_START(numbered);
  TAU_PROFILE_STOP(numbered);
  TAU_PROFILER_START(handle);
  TAU_PROFILER_STOP(handle);
  TAU_START("named");
  TAU_STOP("named");
  TAU_STATIC_TIMER_START("named");
  TAU_STATIC_TIMER_STOP("named");
  TAU_DYNAMIC_TIMER_START("counted");
  TAU_DYNAMIC_TIMER_STOP("counted");
  TAU_GLOBAL_TIMER_START(everywhere);
  TAU_GLOBAL_TIMER_STOP();
}

static void phases(void) {
  TAU_PHASE_CREATE_STATIC(fixed, "fixed phase", "", TAU_USER);
  TAU_PHASE_CREATE_DYNAMIC(dynamic, "dynamic phase", "", TAU_USER);
  TAU_PHASE_CREATE_DYNAMIC_AUTO(numbered, "numbered phase", "", TAU_USER);
  TAU_PHASE_START(fixed);
  TAU_PHASE_STOP(fixed);
  TAU_PHASE_START(dynamic);
  TAU_PHASE_STOP(dynamic);
  TAU_PHASE_START(numbered);
  TAU_PHASE_STOP(numbered);
  TAU_STATIC_PHASE_START("named phase");
  TAU_STATIC_PHASE_STOP("named phase");
  TAU_DYNAMIC_PHASE_START("counted phase");
  TAU_DYNAMIC_PHASE_STOP("counted phase");
  TAU_GLOBAL_PHASE_START(era);
  TAU_GLOBAL_PHASE_STOP(era);
}

static void events(void) {
  TAU_REGISTER_EVENT(plain, "plain");
  TAU_REGISTER_CONTEXT_EVENT(placed, "placed");
  TAU_EVENT(plain, 1);
  TAU_CONTEXT_EVENT(placed, 1);
  TAU_EVENT_SET_NAME(plain, "renamed");
  TAU_EVENT_DISABLE_MIN(plain);
  TAU_EVENT_DISABLE_MAX(plain);
  TAU_EVENT_DISABLE_MEAN(plain);
  TAU_EVENT_DISABLE_STDDEV(plain);
  TAU_BCAST_DATA(1);
  TAU_REDUCE_DATA(1);
  TAU_ALLTOALL_DATA(1);
  TAU_SCATTER_DATA(1);
  TAU_GATHER_DATA(1);
  TAU_ALLREDUCE_DATA(1);
  TAU_ALLGATHER_DATA(1);
  TAU_REDUCESCATTER_DATA(1);
  TAU_SCAN_DATA(1);
  TAU_TRACE_SENDMSG(0, 0, 1);
  TAU_TRACE_RECVMSG(0, 0, 1);
}

static void tracking(void) {
  TAU_SET_INTERRUPT_INTERVAL(100);
  TAU_ENABLE_TRACKING_MEMORY();
  TAU_TRACK_MEMORY();
  TAU_TRACK_MEMORY_HERE();
  TAU_DISABLE_TRACKING_MEMORY();
  TAU_ENABLE_TRACKING_MEMORY_HEADROOM();
  TAU_TRACK_MEMORY_HEADROOM();
  TAU_TRACK_MEMORY_HEADROOM_HERE();
  TAU_DISABLE_TRACKING_MEMORY_HEADROOM();
  TAU_ENABLE_TRACKING_MUSE_EVENTS();
  TAU_TRACK_MUSE_EVENTS();
  TAU_DISABLE_TRACKING_MUSE_EVENTS();
}

static void switches(void) {
  TAU_DISABLE_INSTRUMENTATION();
  TAU_ENABLE_INSTRUMENTATION();
  TAU_DISABLE_GROUP(TAU_GET_PROFILE_GROUP("mine"));
  TAU_ENABLE_GROUP(TAU_IO);
  TAU_DISABLE_GROUP_NAME("mine");
  TAU_ENABLE_GROUP_NAME("mine");
  TAU_DISABLE_ALL_GROUPS();
  TAU_ENABLE_ALL_GROUPS();
}

static void queries(void) {
  TAU_PROFILER_GET_CALLS(handle, &number);
  TAU_PROFILER_GET_CHILD_CALLS(handle, &number);
  TAU_PROFILER_GET_INCLUSIVE_VALUES(handle, value);
  TAU_PROFILER_GET_EXCLUSIVE_VALUES(handle, value);
  TAU_PROFILER_GET_COUNTER_INFO(&counters, &counter_count);
  TAU_GET_COUNTER_NAMES(counters, counter_count);
  TAU_GET_EVENT_NAMES(names, how_many);
  TAU_GET_EVENT_VALS(names, how_many, calls, greatest, least, mean);
  TAU_GET_EVENT_VALS(names, how_many, calls, greatest, least, mean, squares);
  TAU_GET_FUNC_NAMES(names, how_many);
  TAU_GET_FUNC_VALS(names, how_many, exclusive, inclusive, calls, children, counters, counter_count);
  TAU_REPORT_STATISTICS();
  TAU_REPORT_THREAD_STATISTICS();
}

static void output(void) {
  TAU_METADATA("key", "value");
  TAU_DB_DUMP();
  TAU_DB_DUMP_PREFIX("prefix");
  TAU_DB_DUMP_INCR();
  TAU_DUMP_FUNC_NAMES();
  TAU_DUMP_FUNC_VALS(names, how_many);
  TAU_DUMP_FUNC_VALS_incr(names, how_many);
  TAU_DUMP_FUNC_VALS_INCR(names, how_many);
  TAU_PROFILE_SNAPSHOT("snapshot");
  TAU_PROFILE_SNAPSHOT_1L("snapshot", 1);
}

#ifndef __cplusplus
static void meaningless_in_c(void) {
  TAU_PROFILE("scoped", "", TAU_USER);
  TAU_DYNAMIC_PROFILE("scoped", "", TAU_USER);
  CT(how_many);
  TYPE_STRING(text, "type");
  PROFILED_BLOCK("block", "");
  TAU_STORE_ALL_EVENTS;
}
#endif

int main(int argc, char **argv) {
  TAU_INIT(&argc, &argv);
  TAU_PROFILE_INIT(argc, argv);
  TAU_PROFILE_SET_NODE(0);
  TAU_PROFILE_SET_CONTEXT(0);
  TAU_REGISTER_THREAD();
  TAU_DB_PURGE();
  if (argv[argc - 1] == 0) {
    TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA);
  }
#ifndef __cplusplus
  meaningless_in_c();
#endif
  timers();
  phases();
  events();
  tracking();
  switches();
  queries();
  output();
  TAU_PROFILE_STMT(statements++);
  TAU_PROFILE_EXIT("done");
  return statements;
}
