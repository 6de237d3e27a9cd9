// The macros, as they are with profiling on. `generate.rs` derives what they are with it off.
//
// Whether a macro ends in a semicolon, a brace or neither is part of the interface: programs rely
// on each of the three. Lines that start with two slashes stay out of the header, and
// `// off: TEXT` gives the next macro's off form where its shape does not tell.

/* Timers by name. */
#ifdef TAU_DISABLE_API
#define TAU_START(name) ((void)0)
#define TAU_STOP(name) ((void)0)
#else
#define TAU_START(name) Tau_start(TAU_TEXT_(name))
#define TAU_STOP(name) Tau_stop(TAU_TEXT_(name))
#endif
// off: TAU_START
#define TAU_STATIC_TIMER_START TAU_START
// off: TAU_STOP
#define TAU_STATIC_TIMER_STOP TAU_STOP
#define TAU_DYNAMIC_TIMER_START(name) { Tau_dynamic_start(TAU_TEXT_(name), NULL, 0); }
#define TAU_DYNAMIC_TIMER_STOP(name) { Tau_dynamic_stop(TAU_TEXT_(name), NULL, 0); }

/* Timers by handle. The group's spelling is what the timer's row shows. */
#define TAU_PROFILE_TIMER(var, name, type, group) \
  static void *var = NULL; TAU_ONCE_(var, Tau_profile_c_timer(&var, TAU_TEXT_(name), TAU_TEXT_(type), group, #group));
#define TAU_PROFILE_DECLARE_TIMER(var) static void *var = NULL;
#define TAU_PROFILE_CREATE_TIMER(var, name, type, group) Tau_profile_c_timer(&var, TAU_TEXT_(name), TAU_TEXT_(type), group, #group);
#define TAU_PROFILE_TIMER_DYNAMIC(var, name, type, group) \
  void *var = NULL; Tau_profile_c_timer(&var, TAU_TEXT_(name), TAU_TEXT_(type), group, #group);
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(var, name, type, group) \
  void *var = NULL; \
  { static int tau_count_ = 1; Tau_profile_dynamic_auto(TAU_NEXT_(tau_count_), &var, TAU_TEXT_(name), TAU_TEXT_(type), group, #group, 0); }
#define TAU_PROFILE_START(var) Tau_start_timer(var, 0);
#define TAU_PROFILE_STOP(var) Tau_stop_timer(var);
#define TAU_PROFILER_CREATE(handle, name, type, group) handle = Tau_get_profiler(TAU_TEXT_(name), TAU_TEXT_(type), group, #group);
#define TAU_PROFILER_START(handle) Tau_start_timer(handle, 0);
#define TAU_PROFILER_STOP(handle) Tau_stop_timer(handle);

/* Timers defined at file scope, for use in any file. */
#define TAU_GLOBAL_TIMER(timer, name, type, group) \
  void *TauGlobal##timer(void) { \
    static void *tau_handle_ = NULL; \
    TAU_ONCE_(tau_handle_, Tau_profile_c_timer(&tau_handle_, TAU_TEXT_(name), TAU_TEXT_(type), group, #group)); \
    return tau_handle_; \
  }
#define TAU_GLOBAL_TIMER_EXTERNAL(timer) extern void *TauGlobal##timer(void);
#define TAU_GLOBAL_TIMER_START(timer) { Tau_start_timer(TauGlobal##timer(), 0); }
#define TAU_GLOBAL_TIMER_STOP() Tau_global_stop()

/* Phases. */
#define TAU_PHASE_CREATE_STATIC(var, name, type, group) \
  static void *var##finfo = NULL; \
  TAU_ONCE_(var##finfo, Tau_profile_c_timer(&var##finfo, TAU_TEXT_(name), TAU_TEXT_(type), group, #group))
#define TAU_PHASE_CREATE_DYNAMIC(var, name, type, group) \
  void *var##finfo = NULL; Tau_profile_c_timer(&var##finfo, TAU_TEXT_(name), TAU_TEXT_(type), group, #group)
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(var, name, type, group) \
  void *var##finfo = NULL; \
  { static int tau_count_ = 1; Tau_profile_dynamic_auto(TAU_NEXT_(tau_count_), &var##finfo, TAU_TEXT_(name), TAU_TEXT_(type), group, #group, 1); }
#define TAU_PHASE_START(var) Tau_start_timer(var##finfo, 1)
#define TAU_PHASE_STOP(var) Tau_stop_timer(var##finfo)
#define TAU_STATIC_PHASE_START(name) Tau_static_phase_start(TAU_TEXT_(name))
#define TAU_STATIC_PHASE_STOP(name) Tau_static_phase_stop(TAU_TEXT_(name))
#define TAU_DYNAMIC_PHASE_START(name) { Tau_dynamic_start(TAU_TEXT_(name), NULL, 1); }
#define TAU_DYNAMIC_PHASE_STOP(name) { Tau_dynamic_stop(TAU_TEXT_(name), NULL, 1); }
#define TAU_GLOBAL_PHASE(timer, name, type, group) \
  void *TauGlobalPhase##timer(void) { \
    static void *tau_handle_ = NULL; \
    TAU_ONCE_(tau_handle_, Tau_profile_c_timer(&tau_handle_, TAU_TEXT_(name), TAU_TEXT_(type), group, #group)); \
    return tau_handle_; \
  }
#define TAU_GLOBAL_PHASE_EXTERNAL(timer) extern void *TauGlobalPhase##timer(void)
#define TAU_GLOBAL_PHASE_START(timer) { Tau_start_timer(TauGlobalPhase##timer(), 1); }
#define TAU_GLOBAL_PHASE_STOP(timer) { Tau_stop_timer(TauGlobalPhase##timer()); }

/* Parameter profiles, with -DTAU_PROFILEPARAM. */
#ifdef TAU_PROFILEPARAM
#define TAU_PROFILE_PARAM1L(value, name) Tau_profile_param1l(value, TAU_TEXT_(name))
#else
#define TAU_PROFILE_PARAM1L(value, name) ((void)0)
#endif

/* Events. */
#define TAU_REGISTER_EVENT(event, name) static void *event = NULL; TAU_ONCE_(event, Tau_register_event(&event, TAU_TEXT_(name)));
#define TAU_REGISTER_CONTEXT_EVENT(event, name) \
  static void *event = NULL; TAU_ONCE_(event, Tau_register_event(&event, TAU_TEXT_(name)));
#define TAU_EVENT(event, value) Tau_userevent(event, value);
#define TAU_CONTEXT_EVENT(event, value) Tau_context_userevent(event, value);
#define TAU_EVENT_SET_NAME(event, name) Tau_set_event_name(event, TAU_TEXT_(name));
#define TAU_EVENT_DISABLE_MIN(event) Tau_event_disable_min(event);
#define TAU_EVENT_DISABLE_MAX(event) Tau_event_disable_max(event);
#define TAU_EVENT_DISABLE_MEAN(event) Tau_event_disable_mean(event);
#define TAU_EVENT_DISABLE_STDDEV(event) Tau_event_disable_stddev(event);

/* Message sizes. */
#define TAU_TRACE_SENDMSG(tag, destination, bytes) Tau_trace_sendmsg(tag, destination, bytes);
#define TAU_TRACE_RECVMSG(tag, source, bytes) Tau_trace_recvmsg(tag, source, bytes);
#define TAU_BCAST_DATA(bytes) Tau_bcast_data(bytes)
#define TAU_REDUCE_DATA(bytes) Tau_reduce_data(bytes)
#define TAU_ALLTOALL_DATA(bytes) Tau_alltoall_data(bytes)
#define TAU_SCATTER_DATA(bytes) Tau_scatter_data(bytes)
#define TAU_GATHER_DATA(bytes) Tau_gather_data(bytes)
#define TAU_ALLREDUCE_DATA(bytes) Tau_allreduce_data(bytes)
#define TAU_ALLGATHER_DATA(bytes) Tau_allgather_data(bytes)
#define TAU_REDUCESCATTER_DATA(bytes) Tau_reducescatter_data(bytes)
#define TAU_SCAN_DATA(bytes) Tau_scan_data(bytes)

/* Groups and switches. */
#define TAU_ENABLE_INSTRUMENTATION() Tau_enable_instrumentation();
#define TAU_DISABLE_INSTRUMENTATION() Tau_disable_instrumentation();
#define TAU_ENABLE_GROUP(group) Tau_enable_group(group);
#define TAU_DISABLE_GROUP(group) Tau_disable_group(group);
#define TAU_ENABLE_GROUP_NAME(name) Tau_enable_group_name(TAU_TEXT_(name))
#define TAU_DISABLE_GROUP_NAME(name) Tau_disable_group_name(TAU_TEXT_(name))
#define TAU_ENABLE_ALL_GROUPS() Tau_enable_all_groups()
#define TAU_DISABLE_ALL_GROUPS() Tau_disable_all_groups()
#define TAU_GET_PROFILE_GROUP(name) Tau_get_profile_group(TAU_TEXT_(name))

/* The process and its threads. None of these is required. */
#define TAU_PROFILE_INIT(argc, argv) Tau_init(argc, argv);
#define TAU_INIT(argc, argv) Tau_init_ref(argc, argv);
#define TAU_PROFILE_SET_NODE(node) Tau_set_node(node);
#define TAU_PROFILE_SET_CONTEXT(context) Tau_set_context(context);
#define TAU_REGISTER_THREAD() Tau_register_thread();
#define TAU_REGISTER_FORK(node, operation) Tau_register_fork(node, operation);
#define TAU_METADATA(name, value) Tau_metadata(TAU_TEXT_(name), TAU_TEXT_(value));
#define TAU_PROFILE_EXIT(reason) Tau_exit(TAU_TEXT_(reason));

/* Dumps, snapshots and reports. */
#define TAU_DB_DUMP() Tau_dump();
#define TAU_DB_DUMP_PREFIX(prefix) Tau_dump_prefix(TAU_TEXT_(prefix));
#define TAU_DB_DUMP_INCR() Tau_dump_incr();
#define TAU_DB_PURGE() Tau_purge();
#define TAU_DUMP_FUNC_NAMES() Tau_dump_function_names();
#define TAU_DUMP_FUNC_VALS(names, count) Tau_dump_function_values(names, count);
#define TAU_DUMP_FUNC_VALS_INCR(names, count) Tau_dump_function_values_incr(names, count);
#define TAU_DUMP_FUNC_VALS_incr(names, count) Tau_dump_function_values_incr(names, count);
#define TAU_PROFILE_SNAPSHOT(label) Tau_profile_snapshot(TAU_TEXT_(label));
#define TAU_PROFILE_SNAPSHOT_1L(label, number) Tau_profile_snapshot_1l(TAU_TEXT_(label), number);
#define TAU_REPORT_STATISTICS() Tau_report_statistics();
#define TAU_REPORT_THREAD_STATISTICS() Tau_report_thread_statistics();
#define TAU_PROFILE_CALLSTACK() Tau_profile_callstack();

/* Queries. */
#define TAU_GET_FUNC_NAMES(names, count) Tau_the_function_list(&names, &count);
#define TAU_GET_COUNTER_NAMES(names, count) Tau_get_counter_names(&names, &count);
#define TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, calls, child_calls, counters, counter_count) \
  Tau_get_function_values(names, count, &exclusive, &inclusive, &calls, &child_calls, &counters, &counter_count);
#define TAU_GET_EVENT_NAMES(names, count) Tau_get_event_names(&names, &count);
/* Takes (names, count, samples, max, min, mean), and the sums of squares as a seventh if wanted. */
#define TAU_GET_EVENT_VALS(...) TAU_EIGHTH_(__VA_ARGS__, TAU_EVENT_VALS_7_, TAU_EVENT_VALS_6_, 0)(__VA_ARGS__);
#define TAU_EVENT_VALS_6_(names, count, samples, max, min, mean) \
  Tau_get_event_vals(names, count, &samples, &max, &min, &mean)
#define TAU_EVENT_VALS_7_(names, count, samples, max, min, mean, squares) \
  Tau_get_event_statistics(names, count, &samples, &max, &min, &mean, &squares)
#define TAU_PROFILER_GET_CALLS(handle, calls) Tau_get_calls(handle, calls, Tau_get_tid())
#define TAU_PROFILER_GET_CHILD_CALLS(handle, calls) Tau_get_child_calls(handle, calls, Tau_get_tid());
#define TAU_PROFILER_GET_INCLUSIVE_VALUES(handle, values) Tau_get_inclusive_values(handle, (double *)values, Tau_get_tid());
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES(handle, values) Tau_get_exclusive_values(handle, (double *)values, Tau_get_tid());
#define TAU_PROFILER_GET_COUNTER_INFO(names, count) Tau_get_counter_info((const char ***)names, count);

/* Memory. */
#define TAU_TRACK_MEMORY() Tau_track_memory()
#define TAU_TRACK_MEMORY_HERE() Tau_track_memory_here()
#define TAU_ENABLE_TRACKING_MEMORY() Tau_enable_tracking_memory()
#define TAU_DISABLE_TRACKING_MEMORY() Tau_disable_tracking_memory()
#define TAU_TRACK_MEMORY_HEADROOM() Tau_track_memory_headroom()
#define TAU_TRACK_MEMORY_HEADROOM_HERE() Tau_track_memory_headroom_here()
#define TAU_ENABLE_TRACKING_MEMORY_HEADROOM() Tau_enable_tracking_memory_headroom()
#define TAU_DISABLE_TRACKING_MEMORY_HEADROOM() Tau_disable_tracking_memory_headroom()
#define TAU_SET_INTERRUPT_INTERVAL(seconds) Tau_set_interrupt_interval(seconds)
#define TAU_TRACK_MUSE_EVENTS() Tau_track_muse_events()
#define TAU_ENABLE_TRACKING_MUSE_EVENTS() Tau_enable_tracking_muse_events()
#define TAU_DISABLE_TRACKING_MUSE_EVENTS() Tau_disable_tracking_muse_events()

/* A statement or a declaration that exists only with profiling on. */
// off:
#define TAU_PROFILE_STMT(statement) statement;

/* These no longer mean anything. */
#define TYPE_STRING(variable, text)
#define PROFILED_BLOCK(name, type)
#define TAU_STORE_ALL_EVENTS
