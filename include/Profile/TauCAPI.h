/* TAU's C interface. Build with -DPROFILING_ON and link libtau; without that flag every macro
 * compiles to nothing and no library is needed.
 *
 * Strings are copied. Handles stay valid for the life of the process and work on any thread. A
 * null handle, name or result pointer gets a message on standard error, and the call is ignored.
 * Arrays that a query returns come from malloc and are yours to free; the strings in them are not.
 *
 * Generated from src/capi and header/ by `make header`. */
#ifndef TAU_CAPI_H
#define TAU_CAPI_H

#include <stdio.h>

#include "ProfileGroups.h"

#if (defined(PROFILING_ON) || defined(TRACING_ON)) && !defined(TAU_ENABLED)
#define TAU_ENABLED
#endif

#ifndef TAUDECL
#define TAUDECL
#endif

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvariadic-macros"
#endif

#ifdef TAU_ENABLED

#ifdef __cplusplus
extern "C" {
#endif

/*
 If the arguments hold `--profile a+b`, enables only the groups so named. Calling it is optional.
 */
void Tau_init(int argc, char **argv);

/*
 As Tau_init, and takes the option out of the arguments. Either pointer may be NULL.
 */
void Tau_init_ref(int *argc, char ***argv);

/*
 Sets the N of `profile.N.C.T`. Without it, the node is the launcher's rank, or else 0.
 */
void Tau_set_node(int node);

/*
 Sets the C of `profile.N.C.T`.
 */
void Tau_set_context(int context);

/*
 Gives the calling thread its number and starts its root timer, as its first probe would.
 */
void Tau_register_thread(void);

/*
 Returns the T of the calling thread's `profile.N.C.T`.
 */
int Tau_get_tid(void);

/*
 The same as Tau_get_tid.
 */
int Tau_get_thread(void);

/*
 The same as Tau_get_tid.
 */
int Tau_get_local_tid(void);

/*
 A thread keeps the number that it was given. Asking for another gets a message.
 */
void Tau_set_thread(int thread);

/*
 Returns the N of `profile.N.C.T`.
 */
int Tau_get_node(void);

/*
 Returns the C of `profile.N.C.T`.
 */
int Tau_get_context(void);

/*
 Starts the calling thread's root timer, `.TAU application`, if it is not running.
 */
void Tau_create_top_level_timer_if_necessary(void);

/*
 If only the root timer is running on the calling thread, stops it and writes the thread's file.
 */
void Tau_stop_top_level_timer_if_necessary(void);

/*
 Call it first thing in the child of a fork, to give the child a node and files of its own.
 */
void Tau_register_fork(int node, enum TauFork_t operation);

/*
 Adds a pair to the calling thread's metadata, or replaces it. Thread 0's go into every file.
 */
void Tau_metadata(const char *name, const char *value);

/*
 Writes the calling thread to `dump.N.C.T`. Returns 0, or -1 if it could not be written.
 */
int Tau_dump(void);

/*
 As Tau_dump, to `dump__<date>__.N.C.T`.
 */
int Tau_dump_incr(void);

/*
 Writes every thread to `<prefix>.N.C.T`. Returns 0, or -1 if one could not be written.
 */
int Tau_dump_prefix(const char *prefix);

/*
 As Tau_dump_prefix, for one task or thread.
 */
int Tau_dump_prefix_task(const char *prefix, int task);

/*
 Writes the calling thread's root, these timers and all events to `sel_dump.N.C.T`.
 */
void Tau_dump_function_values(const char **names, int count);

/*
 As Tau_dump_function_values, to `sel_dump__<date>__.N.C.T`.
 */
void Tau_dump_function_values_incr(const char **names, int count);

/*
 Writes the names of all timers to `dump_functionnames_n,c,t.N.C.T`.
 */
void Tau_dump_function_names(void);

/*
 Forgets the calling thread's finished calls and events. Running timers start again from now.
 */
void Tau_purge(void);

/*
 Adds the calling thread's totals to `snapshot.N.C.T`, under this label.
 */
void Tau_profile_snapshot(const char *label);

/*
 As Tau_profile_snapshot, with a blank and the number after the label.
 */
void Tau_profile_snapshot_1l(const char *label, int number);

/*
 Writes every thread's profile now, for a program about to end without `exit`. It returns, and
 a normal exit writes the profile again. The reason may be NULL.
 */
void Tau_exit(const char *reason);

/*
 Prints the timers and events of all threads together on standard output, with percentiles.
 */
void Tau_report_statistics(void);

/*
 As Tau_report_statistics, after a table for each thread.
 */
void Tau_report_thread_statistics(void);

/*
 Returns the handle of the event with this name, making it if it is new.
 */
void *Tau_get_userevent(const char *name);

/*
 As Tau_get_userevent, into `*handle`, unless that is set already. Threads may share the variable.
 */
void Tau_register_event(void **handle, const char *name);

/*
 The same as Tau_register_event: any event can be recorded with its context.
 */
void Tau_get_context_userevent(void **handle, const char *name);

/*
 Records a value. NaN and infinite ones are left out, with a message.
 */
void Tau_userevent(void *handle, double value);

/*
 Records a value, and also in the row `event : outer => inner` of the running timers.
 */
void Tau_context_userevent(void *handle, double value);

/*
 The event's values go into its own row only, until Tau_enable_context_event.
 */
void Tau_disable_context_event(void *handle);

/*
 Undoes Tau_disable_context_event.
 */
void Tau_enable_context_event(void *handle);

/*
 As Tau_userevent, for the event with this name, which is made if it is new.
 */
void Tau_trigger_userevent(const char *name, double value);

/*
 As Tau_context_userevent, for the event with this name, which is made if it is new.
 */
void Tau_trigger_context_event(const char *name, double value);

/*
 Renames an event, with the values that it has.
 */
void Tau_set_event_name(void *handle, const char *name);

/*
 The event's minimum is written as 0.
 */
void Tau_event_disable_min(void *handle);

/*
 The event's maximum is written as 0.
 */
void Tau_event_disable_max(void *handle);

/*
 The event's mean is written as 0.
 */
void Tau_event_disable_mean(void *handle);

/*
 The event's sum of squares is written as 0.
 */
void Tau_event_disable_stddev(void *handle);

/*
 Lets timers run again, in the groups that are enabled.
 */
void Tau_enable_instrumentation(void);

/*
 No timer starts until Tau_enable_instrumentation.
 */
void Tau_disable_instrumentation(void);

/*
 Enables these groups. A timer runs if any of its groups is enabled.
 */
void Tau_enable_group(TauGroup_t group);

/*
 Disables these groups.
 */
void Tau_disable_group(TauGroup_t group);

/*
 Enables every group, and returns the groups now enabled.
 */
TauGroup_t Tau_enable_all_groups(void);

/*
 Disables every group, and returns the groups now enabled.
 */
TauGroup_t Tau_disable_all_groups(void);

/*
 Returns the group with this name, making it if it is new. 32 can be switched on their own.
 */
TauGroup_t Tau_get_profile_group(const char *name);

/*
 Enables the group with this name, and returns the groups now enabled.
 */
TauGroup_t Tau_enable_group_name(const char *name);

/*
 Disables the group with this name, and returns the groups now enabled.
 */
TauGroup_t Tau_disable_group_name(const char *name);

/*
 Chooses the memory checker: Valgrind's Memcheck, else AddressSanitizer. Gives 0, or -13 if the
 program runs under neither; the other Tau_memchecker functions then do nothing and give 0.
 Otherwise they give 0 for success, -1 for a failed check, -5 for a bad argument and -8 for what
 the checker cannot do. Any of them makes the choice, if it has not been made.
 */
int Tau_memchecker_select(void);

/*
 Gives 1 if a memory checker is selected, else 0.
 */
int Tau_memchecker_runindebugger(void);

/*
 Checks that every byte may be accessed.
 */
int Tau_memchecker_isaddressable(const void *start, size_t length);

/*
 Checks that every byte may be accessed and has been given a value.
 */
int Tau_memchecker_isdefined(const void *start, size_t length);

/*
 Makes any access to the bytes an error.
 */
int Tau_memchecker_mem_noaccess(const void *start, size_t length);

/*
 Declares the bytes addressable, and without a value.
 */
int Tau_memchecker_mem_undefined(const void *start, size_t length);

/*
 Declares the bytes addressable, and to have a value.
 */
int Tau_memchecker_mem_defined(const void *start, size_t length);

/*
 Declares that those of the bytes that are addressable have a value.
 */
int Tau_memchecker_mem_defined_if_addressable(const void *start, size_t length);

/*
 Gives the bytes a name for the checker's reports.
 */
int Tau_memchecker_create_block(const void *start, size_t length, const char *description);

/*
 Takes back the latest name given to bytes that begin at `start`. Gives -13 if there is none.
 */
int Tau_memchecker_discard_block(const void *start);

/*
 Has the checker report leaked memory now. Gives -1 if there is any.
 */
int Tau_memchecker_leakcheck(void);

/*
 Copies the bytes' validity to `vbits`, which is as long: a set bit stands for an undefined one.
 */
int Tau_memchecker_get_vbits(const void *start, char *vbits, size_t length);

/*
 Sets the bytes' validity from `vbits`, as Tau_memchecker_get_vbits gives it.
 */
int Tau_memchecker_set_vbits(const void *start, const char *vbits, size_t length);

/*
 Records "Heap Memory Used (KB)" periodically, from a thread of the library's, in thread 0's profile.
 */
void Tau_track_memory(void);

/*
 Records "Heap Memory Used (KB)" now.
 */
void Tau_track_memory_here(void);

/*
 Undoes Tau_disable_tracking_memory.
 */
void Tau_enable_tracking_memory(void);

/*
 Stops recording "Heap Memory Used (KB)", periodically and on the spot.
 */
void Tau_disable_tracking_memory(void);

/*
 Records "Memory Headroom Left (MB)" periodically, from a thread of the library's, in thread 0's profile.
 */
void Tau_track_memory_headroom(void);

/*
 Records "Memory Headroom Left (MB)" now.
 */
void Tau_track_memory_headroom_here(void);

/*
 Undoes Tau_disable_tracking_memory_headroom.
 */
void Tau_enable_tracking_memory_headroom(void);

/*
 Stops recording "Memory Headroom Left (MB)", periodically and on the spot.
 */
void Tau_disable_tracking_memory_headroom(void);

/*
 Sets the seconds between periodic samples.
 */
void Tau_set_interrupt_interval(int seconds);

/*
 Says, once, that MUSE is unavailable.
 */
void Tau_track_muse_events(void);

/*
 Says, once, that MUSE is unavailable.
 */
void Tau_enable_tracking_muse_events(void);

/*
 Says, once, that MUSE is unavailable.
 */
void Tau_disable_tracking_muse_events(void);

/*
 Records the size of a message sent; with TAU_COMM_MATRIX, also under its destination.
 */
void Tau_trace_sendmsg(int tag, int destination, int bytes);

/*
 Records the size of a message received.
 */
void Tau_trace_recvmsg(int tag, int source, int bytes);

/*
 Records the event "Message size for broadcast".
 */
void Tau_bcast_data(int bytes);

/*
 Records the event "Message size for reduce".
 */
void Tau_reduce_data(int bytes);

/*
 Records the event "Message size for all-to-all".
 */
void Tau_alltoall_data(int bytes);

/*
 Records the event "Message size for scatter".
 */
void Tau_scatter_data(int bytes);

/*
 Records the event "Message size for gather".
 */
void Tau_gather_data(int bytes);

/*
 Records the event "Message size for all-reduce".
 */
void Tau_allreduce_data(int bytes);

/*
 Records the event "Message size for all-gather".
 */
void Tau_allgather_data(int bytes);

/*
 Records the event "Message size for reduce-scatter".
 */
void Tau_reducescatter_data(int bytes);

/*
 Records the event "Message size for scan".
 */
void Tau_scan_data(int bytes);

/*
 Starts the phase with this name, making it if it is new.
 */
void Tau_static_phase_start(const char *name);

/*
 Stops the phase with this name.
 */
void Tau_static_phase_stop(const char *name);

/*
 Returns `group` with TAU_PHASE added, or NULL if `*handle` is set already. Do not free it.
 */
char *Tau_phase_enable_once(const char *group, void **handle);

/*
 Gives how often the thread has called the timer.
 */
void Tau_get_calls(void *handle, long *calls, int thread);

/*
 Gives how many calls of other timers were made directly inside the timer, on the thread.
 */
void Tau_get_child_calls(void *handle, long *calls, int thread);

/*
 Gives the timer's inclusive value on the thread, one for each counter. Times are microseconds.
 */
void Tau_get_inclusive_values(void *handle, double *values, int thread);

/*
 As Tau_get_inclusive_values, without the timers that it called.
 */
void Tau_get_exclusive_values(void *handle, double *values, int thread);

/*
 Gives the names of the counters, in the order of every array of values.
 */
void Tau_get_counter_info(const char ***names, int *count);

/*
 The same as Tau_get_counter_info.
 */
void Tau_get_counter_names(const char ***names, int *count);

/*
 Fills the caller's array with the names of the counters, and with NULL after them.
 */
void Tau_the_counter_names(const char **names, int room);

/*
 Gives the names of all timers, without their types, in order of creation.
 */
void Tau_the_function_list(const char ***names, int *count);

/*
 The same as Tau_the_function_list.
 */
void Tau_theFunctionList(const char ***names, int *count);

/*
 Gives the calling thread's figures for the named timers: `exclusive[timer][counter]` and so on.
 A timer that it has not run gets zeros.
 */
void Tau_get_function_values(const char **names,
                             int count,
                             double ***exclusive,
                             double ***inclusive,
                             int **calls,
                             int **child_calls,
                             const char ***counter_names,
                             int *counter_count);

/*
 Gives the names of all events in order of creation, then the calling thread's context rows.
 */
void Tau_get_event_names(const char ***names, int *count);

/*
 Gives the calling thread's statistics for the named events, in the order of the names. An event
 with no values gets zeros.
 */
void Tau_get_event_vals(const char **names,
                        int count,
                        int **samples,
                        double **max,
                        double **min,
                        double **mean);

/*
 As Tau_get_event_vals, with the sums of squares too, unless `sum_of_squares` is NULL.
 */
void Tau_get_event_statistics(const char **names,
                              int count,
                              int **samples,
                              double **max,
                              double **min,
                              double **mean,
                              double **sum_of_squares);

/*
 Returns the number of a new task: a profile of its own, `profile.N.C.<number>`, that any thread
 may record into. Returns -1 if there is no memory for it.
 */
int Tau_create_task(void);

/*
 As Tau_start_timer, on a task.
 */
void Tau_start_timer_task(void *handle, int phase, int task);

/*
 As Tau_stop_timer, on a task.
 */
void Tau_stop_timer_task(void *handle, int task);

/*
 As Tau_start, on a task.
 */
void Tau_pure_start_task(const char *name, int task);

/*
 As Tau_pure_start_task. A new timer goes in the group so named; in TAU_USER for NULL.
 */
void Tau_pure_start_task_group(const char *name, int task, const char *group_name);

/*
 As Tau_stop, on a task.
 */
void Tau_pure_stop_task(const char *name, int task);

/*
 Stops the task's innermost running timer.
 */
void Tau_stop_current_timer_task(int task);

/*
 Stops all the task's running timers but its root.
 */
void Tau_stop_all_timers(int task);

/*
 Only checks the number: a task's root runs from its creation.
 */
void Tau_create_top_level_timer_if_necessary_task(int task);

/*
 Stops the running timers of every task, and of the caller unless it is thread 0. Those of other
 threads are counted when the profile is written.
 */
void Tau_profile_exit_most_threads(void);

/*
 Stops the running timers of every task and of the caller, and writes every profile, as Tau_exit.
 */
void Tau_profile_exit_all_threads(void);

/*
 The same as Tau_profile_exit_all_threads.
 */
void Tau_profile_exit_all_tasks(void);

/*
 As Tau_userevent, in the profile of any task or thread.
 */
void Tau_userevent_thread(void *handle, double value, int thread);

/*
 As Tau_context_userevent, in the profile of any task or thread. For a thread other than the
 caller, the value goes into the event's own row only.
 */
void Tau_context_userevent_thread(void *handle, double value, int thread);

/*
 The same as Tau_context_userevent_thread: a profile has no place for the timestamp.
 */
void Tau_context_userevent_thread_ts(void *handle, double value, int thread, double _timestamp);

/*
 As Tau_userevent_thread, for the event with this name, which is made if it is new.
 */
void Tau_trigger_userevent_thread(const char *name, double value, int thread);

/*
 As Tau_context_userevent_thread, for the event with this name, which is made if it is new.
 */
void Tau_trigger_context_event_thread(const char *name, double value, int thread);

/*
 Returns the handle of the timer with this name and type, making it if it is new. `group` decides
 when it runs; `group_name` is what its row shows.
 */
void *Tau_get_profiler(const char *name,
                       const char *type_name,
                       TauGroup_t group,
                       const char *group_name);

/*
 As Tau_get_profiler, into `*handle`, unless that is set already. Threads may share the variable.
 */
void Tau_profile_c_timer(void **handle,
                         const char *name,
                         const char *type_name,
                         TauGroup_t group,
                         const char *group_name);

/*
 As Tau_profile_c_timer, for the timer `name[iteration]`. It is a phase when started as one.
 */
void Tau_profile_dynamic_auto(int iteration,
                              void **handle,
                              const char *name,
                              const char *type_name,
                              TauGroup_t group,
                              const char *group_name,
                              int _is_phase);

/*
 Starts a timer on the calling thread; as a phase, if `phase` is not 0.
 */
void Tau_start_timer(void *handle, int phase);

/*
 Stops a timer or a phase. Any that were started inside it are stopped too, with a message.
 */
void Tau_stop_timer(void *handle);

/*
 Stops the innermost running timer.
 */
void Tau_global_stop(void);

/*
 Starts the timer with this name, making it in the group TAU_USER if it is new.
 */
void Tau_start(const char *name);

/*
 Stops the timer with this name.
 */
void Tau_stop(const char *name);

/*
 Starts the timer or phase `name[0]`, and the next time on this thread `name[1]`. The count is
 kept by name, so `counter` is not used.
 */
void Tau_dynamic_start(const char *name, void *_counter, int is_phase);

/*
 Stops what Tau_dynamic_start last started under this name.
 */
void Tau_dynamic_stop(const char *name, void *_counter, int _is_phase);

/*
 Counts the running call of the innermost timer in the row `timer [ <name> = <value> ]` too.
 */
void Tau_profile_param1l(long value, const char *name);

/*
 The same as Tau_profile_param1l.
 */
void Tau_specify_mapping_data1(long value, const char *name);

/*
 Prints the calling thread's running timers on standard output, innermost first.
 */
void Tau_profile_callstack(void);

/*
 The same as Tau_profile_callstack.
 */
void Tau_callstack(void);

#ifdef __cplusplus
}
#endif

/* Calls `create` while a handle that threads may share is still null. */
#ifdef __ATOMIC_ACQUIRE
#define TAU_ONCE_(handle, create) (__atomic_load_n(&(handle), __ATOMIC_ACQUIRE) ? (void)0 : create)
#define TAU_NEXT_(counter) __atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED)
#else
#define TAU_ONCE_(handle, create) create
#define TAU_NEXT_(counter) (counter)++
#endif
#define TAU_EIGHTH_(a, b, c, d, e, f, g, h, ...) h

/* Timers by name. */
#define TAU_START(name) Tau_start(name)
#define TAU_STOP(name) Tau_stop(name)
#define TAU_STATIC_TIMER_START TAU_START
#define TAU_STATIC_TIMER_STOP TAU_STOP
#define TAU_DYNAMIC_TIMER_START(name) { Tau_dynamic_start(name, NULL, 0); }
#define TAU_DYNAMIC_TIMER_STOP(name) { Tau_dynamic_stop(name, NULL, 0); }

/* Timers by handle. The group's spelling is what the timer's row shows. */
#define TAU_PROFILE_TIMER(var, name, type, group) \
  static void *var = NULL; TAU_ONCE_(var, Tau_profile_c_timer(&var, name, type, group, #group));
#define TAU_PROFILE_DECLARE_TIMER(var) static void *var = NULL;
#define TAU_PROFILE_CREATE_TIMER(var, name, type, group) Tau_profile_c_timer(&var, name, type, group, #group);
#define TAU_PROFILE_TIMER_DYNAMIC(var, name, type, group) \
  void *var = NULL; Tau_profile_c_timer(&var, name, type, group, #group)
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(var, name, type, group) \
  void *var = NULL; \
  { static int tau_count_ = 1; Tau_profile_dynamic_auto(TAU_NEXT_(tau_count_), &var, name, type, group, #group, 0); }
#define TAU_PROFILE_START(var) Tau_start_timer(var, 0);
#define TAU_PROFILE_STOP(var) Tau_stop_timer(var);
#define TAU_PROFILER_CREATE(handle, name, type, group) handle = Tau_get_profiler(name, type, group, #group);
#define TAU_PROFILER_START(handle) Tau_start_timer(handle, 0);
#define TAU_PROFILER_STOP(handle) Tau_stop_timer(handle);

/* Timers defined at file scope, for use in any file. */
#define TAU_GLOBAL_TIMER(timer, name, type, group) \
  void *TauGlobal##timer(void) { \
    static void *tau_handle_ = NULL; \
    TAU_ONCE_(tau_handle_, Tau_profile_c_timer(&tau_handle_, name, type, group, #group)); \
    return tau_handle_; \
  }
#define TAU_GLOBAL_TIMER_EXTERNAL(timer) extern void *TauGlobal##timer(void);
#define TAU_GLOBAL_TIMER_START(timer) { Tau_start_timer(TauGlobal##timer(), 0); }
#define TAU_GLOBAL_TIMER_STOP() Tau_global_stop()

/* Phases. */
#define TAU_PHASE_CREATE_STATIC(var, name, type, group) \
  static void *var##finfo = NULL; \
  TAU_ONCE_(var##finfo, Tau_profile_c_timer(&var##finfo, name, type, group, #group))
#define TAU_PHASE_CREATE_DYNAMIC(var, name, type, group) \
  void *var##finfo = NULL; Tau_profile_c_timer(&var##finfo, name, type, group, #group)
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(var, name, type, group) \
  void *var##finfo = NULL; \
  { static int tau_count_ = 1; Tau_profile_dynamic_auto(TAU_NEXT_(tau_count_), &var##finfo, name, type, group, #group, 1); }
#define TAU_PHASE_START(var) Tau_start_timer(var##finfo, 1)
#define TAU_PHASE_STOP(var) Tau_stop_timer(var##finfo)
#define TAU_STATIC_PHASE_START(name) Tau_static_phase_start(name)
#define TAU_STATIC_PHASE_STOP(name) Tau_static_phase_stop(name)
#define TAU_DYNAMIC_PHASE_START(name) { Tau_dynamic_start(name, NULL, 1); }
#define TAU_DYNAMIC_PHASE_STOP(name) { Tau_dynamic_stop(name, NULL, 1); }
#define TAU_GLOBAL_PHASE(timer, name, type, group) \
  void *TauGlobalPhase##timer(void) { \
    static void *tau_handle_ = NULL; \
    TAU_ONCE_(tau_handle_, Tau_profile_c_timer(&tau_handle_, name, type, group, #group)); \
    return tau_handle_; \
  }
#define TAU_GLOBAL_PHASE_EXTERNAL(timer) extern void *TauGlobalPhase##timer(void)
#define TAU_GLOBAL_PHASE_START(timer) { Tau_start_timer(TauGlobalPhase##timer(), 1); }
#define TAU_GLOBAL_PHASE_STOP(timer) { Tau_stop_timer(TauGlobalPhase##timer()); }

/* Parameter profiles, with -DTAU_PROFILEPARAM. */
#ifdef TAU_PROFILEPARAM
#define TAU_PROFILE_PARAM1L(value, name) Tau_profile_param1l(value, name)
#else
#define TAU_PROFILE_PARAM1L(value, name) ((void)0)
#endif

/* Events. */
#define TAU_REGISTER_EVENT(event, name) static void *event = NULL; TAU_ONCE_(event, Tau_register_event(&event, name));
#define TAU_REGISTER_CONTEXT_EVENT(event, name) \
  static void *event = NULL; TAU_ONCE_(event, Tau_register_event(&event, name));
#define TAU_EVENT(event, value) Tau_userevent(event, value);
#define TAU_CONTEXT_EVENT(event, value) Tau_context_userevent(event, value);
#define TAU_EVENT_SET_NAME(event, name) Tau_set_event_name(event, name);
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
#define TAU_ENABLE_GROUP_NAME(name) Tau_enable_group_name(name)
#define TAU_DISABLE_GROUP_NAME(name) Tau_disable_group_name(name)
#define TAU_ENABLE_ALL_GROUPS() Tau_enable_all_groups()
#define TAU_DISABLE_ALL_GROUPS() Tau_disable_all_groups()
#define TAU_GET_PROFILE_GROUP(name) Tau_get_profile_group(name)

/* The process and its threads. None of these is required. */
#define TAU_PROFILE_INIT(argc, argv) Tau_init(argc, argv);
#define TAU_INIT(argc, argv) Tau_init_ref(argc, argv);
#define TAU_PROFILE_SET_NODE(node) Tau_set_node(node);
#define TAU_PROFILE_SET_CONTEXT(context) Tau_set_context(context);
#define TAU_REGISTER_THREAD() Tau_register_thread();
#define TAU_REGISTER_FORK(node, operation) Tau_register_fork(node, operation);
#define TAU_METADATA(name, value) Tau_metadata(name, value);
#define TAU_PROFILE_EXIT(reason) Tau_exit(reason);

/* Dumps, snapshots and reports. */
#define TAU_DB_DUMP() Tau_dump();
#define TAU_DB_DUMP_PREFIX(prefix) Tau_dump_prefix(prefix);
#define TAU_DB_DUMP_INCR() Tau_dump_incr();
#define TAU_DB_PURGE() Tau_purge();
#define TAU_DUMP_FUNC_NAMES() Tau_dump_function_names();
#define TAU_DUMP_FUNC_VALS(names, count) Tau_dump_function_values(names, count);
#define TAU_DUMP_FUNC_VALS_INCR(names, count) Tau_dump_function_values_incr(names, count);
#define TAU_DUMP_FUNC_VALS_incr(names, count) Tau_dump_function_values_incr(names, count);
#define TAU_PROFILE_SNAPSHOT(label) Tau_profile_snapshot(label);
#define TAU_PROFILE_SNAPSHOT_1L(label, number) Tau_profile_snapshot_1l(label, number);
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
#define TAU_PROFILE_STMT(statement) statement;

/* These mean nothing in C. */
#define TAU_PROFILE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define CT(object)
#define TYPE_STRING(variable, text)
#define PROFILED_BLOCK(name, type)
#define TAU_STORE_ALL_EVENTS

#else /* not TAU_ENABLED */

/* A value that can also stand alone as a statement, without a warning. */
#ifdef __GNUC__
#define TAU_VALUE_(value) Tau_off_value_(value)
static __inline__ __attribute__((__unused__)) int Tau_off_value_(int value) { return value; }
#else
#define TAU_VALUE_(value) (value)
#endif

#define TAU_START(name) ((void)0)
#define TAU_STOP(name) ((void)0)
#define TAU_STATIC_TIMER_START TAU_START
#define TAU_STATIC_TIMER_STOP TAU_STOP
#define TAU_DYNAMIC_TIMER_START(name) (void)0;
#define TAU_DYNAMIC_TIMER_STOP(name) (void)0;
#define TAU_PROFILE_TIMER(var, name, type, group)
#define TAU_PROFILE_DECLARE_TIMER(var)
#define TAU_PROFILE_CREATE_TIMER(var, name, type, group) (void)0;
#define TAU_PROFILE_TIMER_DYNAMIC(var, name, type, group)
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(var, name, type, group)
#define TAU_PROFILE_START(var) (void)0;
#define TAU_PROFILE_STOP(var) (void)0;
#define TAU_PROFILER_CREATE(handle, name, type, group) (void)0;
#define TAU_PROFILER_START(handle) (void)0;
#define TAU_PROFILER_STOP(handle) (void)0;
#define TAU_GLOBAL_TIMER(timer, name, type, group)
#define TAU_GLOBAL_TIMER_EXTERNAL(timer)
#define TAU_GLOBAL_TIMER_START(timer) (void)0;
#define TAU_GLOBAL_TIMER_STOP() ((void)0)
#define TAU_PHASE_CREATE_STATIC(var, name, type, group)
#define TAU_PHASE_CREATE_DYNAMIC(var, name, type, group)
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(var, name, type, group)
#define TAU_PHASE_START(var) ((void)0)
#define TAU_PHASE_STOP(var) ((void)0)
#define TAU_STATIC_PHASE_START(name) ((void)0)
#define TAU_STATIC_PHASE_STOP(name) ((void)0)
#define TAU_DYNAMIC_PHASE_START(name) (void)0;
#define TAU_DYNAMIC_PHASE_STOP(name) (void)0;
#define TAU_GLOBAL_PHASE(timer, name, type, group)
#define TAU_GLOBAL_PHASE_EXTERNAL(timer)
#define TAU_GLOBAL_PHASE_START(timer) (void)0;
#define TAU_GLOBAL_PHASE_STOP(timer) (void)0;
#ifdef TAU_PROFILEPARAM
#define TAU_PROFILE_PARAM1L(value, name) ((void)0)
#else
#define TAU_PROFILE_PARAM1L(value, name) ((void)0)
#endif
#define TAU_REGISTER_EVENT(event, name)
#define TAU_REGISTER_CONTEXT_EVENT(event, name)
#define TAU_EVENT(event, value) (void)0;
#define TAU_CONTEXT_EVENT(event, value) (void)0;
#define TAU_EVENT_SET_NAME(event, name) (void)0;
#define TAU_EVENT_DISABLE_MIN(event) (void)0;
#define TAU_EVENT_DISABLE_MAX(event) (void)0;
#define TAU_EVENT_DISABLE_MEAN(event) (void)0;
#define TAU_EVENT_DISABLE_STDDEV(event) (void)0;
#define TAU_TRACE_SENDMSG(tag, destination, bytes) (void)0;
#define TAU_TRACE_RECVMSG(tag, source, bytes) (void)0;
#define TAU_BCAST_DATA(bytes) ((void)0)
#define TAU_REDUCE_DATA(bytes) ((void)0)
#define TAU_ALLTOALL_DATA(bytes) ((void)0)
#define TAU_SCATTER_DATA(bytes) ((void)0)
#define TAU_GATHER_DATA(bytes) ((void)0)
#define TAU_ALLREDUCE_DATA(bytes) ((void)0)
#define TAU_ALLGATHER_DATA(bytes) ((void)0)
#define TAU_REDUCESCATTER_DATA(bytes) ((void)0)
#define TAU_SCAN_DATA(bytes) ((void)0)
#define TAU_ENABLE_INSTRUMENTATION() (void)0;
#define TAU_DISABLE_INSTRUMENTATION() (void)0;
#define TAU_ENABLE_GROUP(group) (void)0;
#define TAU_DISABLE_GROUP(group) (void)0;
#define TAU_ENABLE_GROUP_NAME(name) TAU_VALUE_(0)
#define TAU_DISABLE_GROUP_NAME(name) TAU_VALUE_(0)
#define TAU_ENABLE_ALL_GROUPS() TAU_VALUE_(0)
#define TAU_DISABLE_ALL_GROUPS() TAU_VALUE_(0)
#define TAU_GET_PROFILE_GROUP(name) TAU_VALUE_(0)
#define TAU_PROFILE_INIT(argc, argv) (void)0;
#define TAU_INIT(argc, argv) (void)0;
#define TAU_PROFILE_SET_NODE(node) (void)0;
#define TAU_PROFILE_SET_CONTEXT(context) (void)0;
#define TAU_REGISTER_THREAD() (void)0;
#define TAU_REGISTER_FORK(node, operation) (void)0;
#define TAU_METADATA(name, value) (void)0;
#define TAU_PROFILE_EXIT(reason) (void)0;
#define TAU_DB_DUMP() (void)0;
#define TAU_DB_DUMP_PREFIX(prefix) (void)0;
#define TAU_DB_DUMP_INCR() (void)0;
#define TAU_DB_PURGE() (void)0;
#define TAU_DUMP_FUNC_NAMES() (void)0;
#define TAU_DUMP_FUNC_VALS(names, count) (void)0;
#define TAU_DUMP_FUNC_VALS_INCR(names, count) (void)0;
#define TAU_DUMP_FUNC_VALS_incr(names, count) (void)0;
#define TAU_PROFILE_SNAPSHOT(label) (void)0;
#define TAU_PROFILE_SNAPSHOT_1L(label, number) (void)0;
#define TAU_REPORT_STATISTICS() (void)0;
#define TAU_REPORT_THREAD_STATISTICS() (void)0;
#define TAU_PROFILE_CALLSTACK() (void)0;
#define TAU_GET_FUNC_NAMES(names, count) (void)0;
#define TAU_GET_COUNTER_NAMES(names, count) (void)0;
#define TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, calls, child_calls, counters, counter_count) (void)0;
#define TAU_GET_EVENT_NAMES(names, count) (void)0;
#define TAU_GET_EVENT_VALS(...) (void)0;
#define TAU_EVENT_VALS_6_(names, count, samples, max, min, mean) ((void)0)
#define TAU_EVENT_VALS_7_(names, count, samples, max, min, mean, squares) ((void)0)
#define TAU_PROFILER_GET_CALLS(handle, calls) ((void)0)
#define TAU_PROFILER_GET_CHILD_CALLS(handle, calls) (void)0;
#define TAU_PROFILER_GET_INCLUSIVE_VALUES(handle, values) (void)0;
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES(handle, values) (void)0;
#define TAU_PROFILER_GET_COUNTER_INFO(names, count) (void)0;
#define TAU_TRACK_MEMORY() ((void)0)
#define TAU_TRACK_MEMORY_HERE() ((void)0)
#define TAU_ENABLE_TRACKING_MEMORY() ((void)0)
#define TAU_DISABLE_TRACKING_MEMORY() ((void)0)
#define TAU_TRACK_MEMORY_HEADROOM() ((void)0)
#define TAU_TRACK_MEMORY_HEADROOM_HERE() ((void)0)
#define TAU_ENABLE_TRACKING_MEMORY_HEADROOM() ((void)0)
#define TAU_DISABLE_TRACKING_MEMORY_HEADROOM() ((void)0)
#define TAU_SET_INTERRUPT_INTERVAL(seconds) ((void)0)
#define TAU_TRACK_MUSE_EVENTS() ((void)0)
#define TAU_ENABLE_TRACKING_MUSE_EVENTS() ((void)0)
#define TAU_DISABLE_TRACKING_MUSE_EVENTS() ((void)0)
#define TAU_PROFILE_STMT(statement)
#define TAU_PROFILE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define CT(object)
#define TYPE_STRING(variable, text)
#define PROFILED_BLOCK(name, type)
#define TAU_STORE_ALL_EVENTS

#endif /* TAU_ENABLED */

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif
