// What TAU has added since the original header, by the same rules as `macros.h`.

/* Tasks: profiles of their own, that any thread may record into. */
// off: ((void)((task) = 0))
#define TAU_CREATE_TASK(task) task = Tau_create_task()
#define TAU_START_TASK(name, task) Tau_pure_start_task(TAU_TEXT_(name), task)
#define TAU_STOP_TASK(name, task) Tau_pure_stop_task(TAU_TEXT_(name), task)
#define TAU_PROFILER_START_TASK(handle, task) Tau_start_timer_task(handle, 0, task);
#define TAU_PROFILER_STOP_TASK(handle, task) Tau_stop_timer_task(handle, task);
#define TAU_PROFILER_GET_CALLS_TASK(handle, calls, task) Tau_get_calls(handle, calls, task)
#define TAU_PROFILER_GET_CHILD_CALLS_TASK(handle, calls, task) Tau_get_child_calls(handle, calls, task)
#define TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(handle, values, task) Tau_get_inclusive_values(handle, (double *)values, task)
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(handle, values, task) Tau_get_exclusive_values(handle, (double *)values, task)
#define TAU_PROFILER_GET_COUNTER_INFO_TASK(names, count, task) Tau_get_counter_info((const char ***)names, count);
#define TAU_PROFILER_SET_CALLS_TASK(handle, calls, task) Tau_set_calls(handle, calls, task)
#define TAU_PROFILER_SET_CHILD_CALLS_TASK(handle, calls, task) Tau_set_child_calls(handle, calls, task)
#define TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(handle, values, task) Tau_set_inclusive_values(handle, (double *)values, task)
#define TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(handle, values, task) Tau_set_exclusive_values(handle, (double *)values, task)
#define TAU_DB_DUMP_PREFIX_TASK(prefix, task) Tau_dump_prefix_task(TAU_TEXT_(prefix), task);

/* Events by name, and for a task or another thread. */
#define TAU_TRIGGER_EVENT(name, value) Tau_trigger_userevent(TAU_TEXT_(name), value)
#define TAU_TRIGGER_EVENT_THREAD(name, value, thread) Tau_trigger_userevent_thread(TAU_TEXT_(name), value, thread)
#define TAU_TRIGGER_CONTEXT_EVENT(name, value) Tau_trigger_context_event(TAU_TEXT_(name), value)
#define TAU_TRIGGER_CONTEXT_EVENT_THREAD(name, value, thread) Tau_trigger_context_event_thread(TAU_TEXT_(name), value, thread)
#define TAU_EVENT_THREAD(event, value, thread) Tau_userevent_thread(event, value, thread)
#define TAU_CONTEXT_EVENT_THREAD(event, value, thread) Tau_context_userevent_thread(event, value, thread);
#define TAU_CONTEXT_EVENT_THREAD_TS(event, value, thread, timestamp) Tau_context_userevent_thread_ts(event, value, thread, timestamp);
#define TAU_DISABLE_CONTEXT_EVENT(event) Tau_disable_context_event(event);
#define TAU_ENABLE_CONTEXT_EVENT(event) Tau_enable_context_event(event);

/* A timer's name, type and groups. */
#define TAU_PROFILE_TIMER_SET_NAME(timer, name) Tau_profile_set_name(timer, TAU_TEXT_(name));
#define TAU_PROFILE_TIMER_SET_TYPE(timer, type) Tau_profile_set_type(timer, TAU_TEXT_(type));
#define TAU_PROFILE_TIMER_SET_GROUP(timer, group) Tau_profile_set_group(timer, group);
#define TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, name) Tau_profile_set_group_name(timer, TAU_TEXT_(name));
// off: ""
#define TAU_PROFILE_TIMER_GET_NAME(timer) Tau_profile_get_name(timer)
// off: ""
#define TAU_PROFILE_TIMER_GET_TYPE(timer) Tau_profile_get_type(timer)
#define TAU_PROFILE_TIMER_GET_GROUP(timer) Tau_profile_get_group(timer)
// off: ""
#define TAU_PROFILE_TIMER_GET_GROUP_NAME(timer) Tau_profile_get_group_name(timer)

/* Leaving single timers out. */
#define TAU_EXCLUDE_FUNCTION(timer) Tau_exclude_function(timer)
#define TAU_INCLUDE_FUNCTION(timer) Tau_include_function(timer)
#define TAU_EXCLUDE_FUNCTION_BY_NAME(part) Tau_exclude_function_by_name(TAU_TEXT_(part))
#define TAU_INCLUDE_FUNCTION_BY_NAME(part) Tau_include_function_by_name(TAU_TEXT_(part))
#define TAU_ENABLE_FUNCTION_EXCLUSION() Tau_enable_function_exclusion()
#define TAU_DISABLE_FUNCTION_EXCLUSION() Tau_disable_function_exclusion()
#define TAU_EXCLUDE_DEFAULT_GROUP() Tau_exclude_default_group()
#define TAU_INCLUDE_DEFAULT_GROUP() Tau_include_default_group()

/* Walking the running timers. */
#define TAU_QUERY_DECLARE_EVENT(call) void *call;
#define TAU_QUERY_GET_CURRENT_EVENT(call) call = Tau_query_current_event();
#define TAU_QUERY_GET_PARENT_EVENT(call) call = Tau_query_parent_event(call);
#define TAU_QUERY_GET_EVENT_NAME(call, name) name = Tau_query_event_name(call);

/* The N, C and T of profile.N.C.T. */
// off: TAU_VALUE_(-1)
#define TAU_PROFILE_GET_NODE() Tau_get_node()
// off: TAU_VALUE_(-1)
#define TAU_PROFILE_GET_CONTEXT() Tau_get_context()
// off: TAU_VALUE_(-1)
#define TAU_PROFILE_GET_THREAD() Tau_get_thread()
#define TAU_PROFILE_SET_THREAD(thread) Tau_set_thread(thread);

/* Metadata. */
#define TAU_METADATA_ITERATION(name, iteration, value) { Tau_metadata_iteration(TAU_TEXT_(name), iteration, TAU_TEXT_(value)); }
#define TAU_CONTEXT_METADATA(name, value) Tau_context_metadata(TAU_TEXT_(name), TAU_TEXT_(value));
#define TAU_PHASE_METADATA(name, value) Tau_phase_metadata(TAU_TEXT_(name), TAU_TEXT_(value));
#define TAU_METADATA_STRING(var, value) void *var = Tau_metadata_text(TAU_TEXT_(value));
#define TAU_METADATA_INTEGER(var, value) void *var = Tau_metadata_number(value);
#define TAU_METADATA_DOUBLE(var, value) void *var = Tau_metadata_number(value);
#define TAU_METADATA_TRUE(var) void *var = Tau_metadata_text("TRUE");
#define TAU_METADATA_FALSE(var) void *var = Tau_metadata_text("FALSE");
#define TAU_METADATA_NULL(var) void *var = Tau_metadata_text("NULL");
#define TAU_METADATA_ARRAY(var, length) void *var = ((void)(length), Tau_metadata_members());
#define TAU_METADATA_OBJECT(var, key, value) void *var = Tau_metadata_members(); TAU_METADATA_OBJECT_PUT(var, key, value)
#define TAU_METADATA_ARRAY_PUT(array, index, value) Tau_metadata_array_put(array, index, value);
#define TAU_METADATA_OBJECT_PUT(object, key, value) Tau_metadata_object_put(object, TAU_TEXT_(key), value);
#define TAU_STRUCTURED_METADATA(name, value) { Tau_metadata_nested(TAU_TEXT_(name), value, 0); }
#define TAU_STRUCTURED_CONTEXT_METADATA(name, value) { Tau_metadata_nested(TAU_TEXT_(name), value, 1); }

/* The memory footprint and the system's load. */
#define TAU_TRACK_MEMORY_FOOTPRINT() Tau_track_memory_rss_and_hwm()
#define TAU_TRACK_MEMORY_FOOTPRINT_HERE() Tau_track_memory_rss_and_hwm_here()
#define TAU_TRACK_LOAD() Tau_track_load()
#define TAU_TRACK_LOAD_HERE() Tau_track_load_here()
#define TAU_ENABLE_TRACKING_LOAD() Tau_enable_tracking_load()
#define TAU_DISABLE_TRACKING_LOAD() Tau_disable_tracking_load()

/* Timers kept under a key, so that one layer of a program can charge work to another's. */
#define TAU_MAP_(name, key, spelling) \
  static void *tau_mapped_ = NULL; \
  TAU_ONCE_(tau_mapped_, Tau_profile_c_timer(&tau_mapped_, name, " ", key, spelling)); \
  Tau_mapping_set(key, tau_mapped_);
// off: statement
#define TAU_MAPPING(statement, key) \
  { TAU_MAP_(#statement, key, #key) TAU_AROUND_(tau_mapped_, statement) }
#define TAU_MAPPING_REGISTER(name, key) { TAU_MAP_(TAU_TEXT_(name), key, #key) }
#define TAU_MAPPING_CREATE(name, type, key, group_name, thread) { TAU_MAPPING_CREATE1(name, type, key, key, group_name, thread) }
#define TAU_MAPPING_CREATE1(name, type, key, group, group_name, thread) \
  { Tau_mapping_set(key, Tau_get_profiler(TAU_TEXT_(name), TAU_TEXT_(type), group, TAU_TEXT_(group_name))); }
#define TAU_MAPPING_TIMER_CREATE(timer, name, type, group, group_name) \
  timer = Tau_get_profiler(TAU_TEXT_(name), TAU_TEXT_(type), group, TAU_TEXT_(group_name));
#define TAU_MAPPING_OBJECT(timer) void *timer;
#define TAU_MAPPING_LINK(timer, key) timer = Tau_mapping_get(key);
#define TAU_MAPPING_PROFILE_TIMER(var, timer, thread) void *var = timer;
#define TAU_MAPPING_PROFILE_START(timer, thread) Tau_start_timer(timer, 0);
#define TAU_MAPPING_PROFILE_STOP(thread) Tau_global_stop();
#define TAU_MAPPING_PROFILE_STOP_TIMER(timer, thread) Tau_stop_timer_task(timer, thread);
#define TAU_MAPPING_PROFILE_EXIT(reason, thread) TAU_PROFILE_EXIT(reason);
#define TAU_MAPPING_DB_DUMP(thread) TAU_DB_DUMP();
#define TAU_MAPPING_DB_PURGE(thread) TAU_DB_PURGE();
#define TAU_MAPPING_PROFILE_SET_NODE(node, thread) TAU_PROFILE_SET_NODE(node);
#define TAU_MAPPING_PROFILE_SET_NAME(timer, name) TAU_PROFILE_TIMER_SET_NAME(timer, name);
#define TAU_MAPPING_PROFILE_SET_TYPE(timer, type) TAU_PROFILE_TIMER_SET_TYPE(timer, type);
#define TAU_MAPPING_PROFILE_SET_GROUP(timer, group) TAU_PROFILE_TIMER_SET_GROUP(timer, group);
#define TAU_MAPPING_PROFILE_SET_GROUP_NAME(timer, name) TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, name);
// off: ""
#define TAU_MAPPING_PROFILE_GET_NAME(timer) Tau_profile_get_name(timer)
// off: ""
#define TAU_MAPPING_PROFILE_GET_TYPE(timer) Tau_profile_get_type(timer)
#define TAU_MAPPING_PROFILE_GET_GROUP(timer) Tau_profile_get_group(timer)
// off: ""
#define TAU_MAPPING_PROFILE_GET_GROUP_NAME(timer) Tau_profile_get_group_name(timer)

/* Not offered. The first use says so, and the program goes on. */
#define TAU_TRACK_POWER() Tau_track_power()
#define TAU_TRACK_POWER_HERE() Tau_track_power_here()
#define TAU_ENABLE_TRACKING_POWER() Tau_enable_tracking_power()
#define TAU_DISABLE_TRACKING_POWER() Tau_disable_tracking_power()
#define TAU_TRACK_MPI_T() Tau_track_mpi_t()
#define TAU_TRACK_MPI_T_HERE() Tau_track_mpi_t_here()
#define TAU_ENABLE_TRACKING_MPI_T() Tau_enable_tracking_mpi_t()
#define TAU_DISABLE_TRACKING_MPI_T() Tau_disable_tracking_mpi_t()
#define TAU_MEMDBG_PROTECT_ABOVE(on) Tau_memdbg_protect(on);
#define TAU_MEMDBG_PROTECT_BELOW(on) Tau_memdbg_protect(on);
#define TAU_MEMDBG_PROTECT_FREE(on) Tau_memdbg_protect(on);
#define TAU_DB_MERGED_DUMP() Tau_not_offered("merged dumps");
#define TAU_ONLINE_DUMP() Tau_not_offered("online monitoring")
#define TAU_SET_USER_CLOCK(value) Tau_not_offered("the user clock");
#define TAU_SET_USER_CLOCK_THREAD(value, thread) Tau_not_offered("the user clock");
#define TAU_TRACE_SENDMSG_REMOTE(tag, destination, bytes, remote) Tau_not_offered("one-sided trace records");
#define TAU_TRACE_RECVMSG_REMOTE(tag, source, bytes, remote) Tau_not_offered("one-sided trace records");
#define TAU_TRACE_BARRIER_ALL_START(tag) Tau_not_offered("one-sided trace records");
#define TAU_TRACE_BARRIER_ALL_END(tag) Tau_not_offered("one-sided trace records");
#define TAU_TRACE_RMA_COLLECTIVE_BEGIN(...) Tau_not_offered("one-sided trace records");
#define TAU_TRACE_RMA_COLLECTIVE_END(...) Tau_not_offered("one-sided trace records");

/* More message sizes. */
#define TAU_WAIT_DATA(bytes) Tau_wait_data(bytes)
