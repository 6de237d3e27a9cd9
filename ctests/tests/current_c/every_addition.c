/* Compiled only: the macros that no other case uses, in C89 that is also C++. */
#include <TAU.h>

void *timer, *event;
const char **names, *label;
double values[TAU_MAX_COUNTERS];
int task, number;

void tasks(void) {
  TAU_CREATE_TASK(task);
  TAU_PROFILER_GET_COUNTER_INFO_TASK(&names, &number, task);
  TAU_PROFILER_SET_CALLS_TASK(timer, 1, task);
  TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(timer, &values, task);
  TAU_EVENT_THREAD(event, 1, task);
  TAU_CONTEXT_EVENT_THREAD(event, 1, task);
  TAU_CONTEXT_EVENT_THREAD_TS(event, 1, task, 2.5);
  number = TAU_PROFILE_GET_NODE() + TAU_PROFILE_GET_CONTEXT() + TAU_PROFILE_GET_THREAD();
  label = TAU_PROFILE_TIMER_GET_NAME(timer);
}

void metadata(void) {
  TAU_METADATA_FALSE(no)
  TAU_METADATA_NULL(nothing)
  TAU_METADATA_OBJECT(both, "no", no)
  TAU_METADATA_OBJECT_PUT(both, "nothing", nothing);
  TAU_STRUCTURED_CONTEXT_METADATA("both", both);
}

void mapping(void) {
  TAU_MAPPING(number++, TAU_USER);
  TAU_MAPPING_REGISTER("registered", TAU_USER1);
  TAU_MAPPING_CREATE1("created", "", 7, TAU_USER, "GROUP", 0);
  TAU_MAPPING_TIMER_CREATE(timer, "timer", "", TAU_USER, "GROUP");
  TAU_MAPPING_PROFILE_STOP_TIMER(timer, 0);
  TAU_MAPPING_PROFILE_SET_NODE(0, 0);
  TAU_MAPPING_PROFILE_SET_NAME(timer, "name");
  TAU_MAPPING_PROFILE_SET_TYPE(timer, "type");
  TAU_MAPPING_PROFILE_SET_GROUP(timer, TAU_IO);
  TAU_MAPPING_PROFILE_SET_GROUP_NAME(timer, "IO");
  label = TAU_MAPPING_PROFILE_GET_NAME(timer);
  label = TAU_MAPPING_PROFILE_GET_TYPE(timer);
  label = TAU_MAPPING_PROFILE_GET_GROUP_NAME(timer);
  number = (int)TAU_MAPPING_PROFILE_GET_GROUP(timer);
  TAU_MAPPING_DB_DUMP(0);
  TAU_MAPPING_DB_PURGE(0);
  TAU_MAPPING_PROFILE_EXIT("done", 0);
}

void tracking(void) {
  TAU_TRACK_LOAD();
  TAU_TRACK_POWER_HERE();
  TAU_ENABLE_TRACKING_POWER();
  TAU_DISABLE_TRACKING_POWER();
  TAU_TRACK_MPI_T();
  TAU_ENABLE_TRACKING_MPI_T();
  TAU_DISABLE_TRACKING_MPI_T();
  TAU_MEMDBG_PROTECT_BELOW(1);
  TAU_MEMDBG_PROTECT_FREE(1);
  TAU_DB_MERGED_DUMP();
  TAU_ONLINE_DUMP();
  TAU_TRACE_SENDMSG_REMOTE(1, 2, 3, 4);
  TAU_TRACE_RMA_COLLECTIVE_BEGIN(1, 2, 3, 4, 5, 6, 7, 8);
}
