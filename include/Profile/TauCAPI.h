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

/* The release of TAU whose interface this is. */
#define TAU_VERSION "2.35"

/* Room for one value of each metric. */
#ifndef TAU_MAX_COUNTERS
#define TAU_MAX_COUNTERS 25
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
 Says, once for each, that a feature is not offered. Returns 0.
 */
int Tau_not_offered(const char *feature);

/*
 Says, once, that power tracking is not offered.
 */
void Tau_track_power(void);

/*
 Says, once, that power tracking is not offered.
 */
void Tau_track_power_here(void);

/*
 Says, once, that power tracking is not offered.
 */
void Tau_enable_tracking_power(void);

/*
 Says, once, that power tracking is not offered.
 */
void Tau_disable_tracking_power(void);

/*
 Says, once, that MPI_T tracking is not offered.
 */
void Tau_track_mpi_t(void);

/*
 Says, once, that MPI_T tracking is not offered.
 */
void Tau_track_mpi_t_here(void);

/*
 Says, once, that MPI_T tracking is not offered.
 */
void Tau_enable_tracking_mpi_t(void);

/*
 Says, once, that MPI_T tracking is not offered.
 */
void Tau_disable_tracking_mpi_t(void);

/*
 Says, once, that the memory debugger is not offered, unless it is being switched off.
 */
void Tau_memdbg_protect(int on);

/*
 Records a block's size as the context event "Heap Allocate <file=..., line=...>", and the heap
 as Tau_track_memory_here does. A NULL block is a failed allocation, and is not recorded.
 */
void Tau_track_memory_allocation(const void *block, size_t bytes, const char *file, int line);

/*
 As Tau_track_memory_allocation, with "Heap Free", for a block that was reported to it.
 */
void Tau_track_memory_deallocation(const void *block, const char *file, int line);

/*
 Prints the calling thread's backtrace, innermost call first, one line a frame:
 `#N [function] [file:line] [module]`. NULL stands for stderr. A signal handler may call it.
 */
void Tau_backtrace_print(FILE *file);

/*
 Gives the same frames as `*count` strings in `*frames`. One `free(*frames)` releases them all.
 Returns 0, -2 if there is no memory, or -5 for a null pointer. It calls `malloc`.
 */
int Tau_backtrace_buffer(char ***frames, int *count);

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
 Marks a timer, so that it does not run after Tau_enable_function_exclusion.
 */
void Tau_exclude_function(void *handle);

/*
 Undoes Tau_exclude_function.
 */
void Tau_include_function(void *handle);

/*
 As Tau_exclude_function, for every timer whose name contains this text, later ones too.
 */
void Tau_exclude_function_by_name(const char *part);

/*
 Undoes Tau_exclude_function_by_name.
 */
void Tau_include_function_by_name(const char *part);

/*
 Marked timers, and those in the group TAU_EXCLUDE, no longer run.
 */
void Tau_enable_function_exclusion(void);

/*
 Marked timers run again, and stay marked.
 */
void Tau_disable_function_exclusion(void);

/*
 Timers in the group TAU_DEFAULT no longer run.
 */
void Tau_exclude_default_group(void);

/*
 Undoes Tau_exclude_default_group.
 */
void Tau_include_default_group(void);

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
 Renames a timer's rows, with the calls that they have. Its first name still finds it.
 */
void Tau_profile_set_name(void *handle, const char *name);

/*
 As Tau_profile_set_name, for the type.
 */
void Tau_profile_set_type(void *handle, const char *type_name);

/*
 Sets the group that a timer's rows show. When it runs is up to Tau_profile_set_group.
 */
void Tau_profile_set_group_name(void *handle, const char *name);

/*
 Sets the groups that decide when a timer runs.
 */
void Tau_profile_set_group(void *handle, TauGroup_t group);

/*
 Returns a timer's name, without its type. The string lasts.
 */
const char *Tau_profile_get_name(void *handle);

/*
 Returns a timer's type. The string lasts.
 */
const char *Tau_profile_get_type(void *handle);

/*
 Returns the first of the groups that a timer's rows show. The string lasts.
 */
const char *Tau_profile_get_group_name(void *handle);

/*
 Returns the groups that decide when a timer runs.
 */
TauGroup_t Tau_profile_get_group(void *handle);

/*
 Keeps a timer under a key, for Tau_mapping_get.
 */
void Tau_mapping_set(TauGroup_t key, void *handle);

/*
 Returns the timer last kept under the key, or NULL.
 */
void *Tau_mapping_get(TauGroup_t key);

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
 Records the resident size and its peak periodically, as Tau_track_memory does the heap.
 */
void Tau_track_memory_rss_and_hwm(void);

/*
 Records the resident size, its peak, the number of threads and the caller's context switches now.
 */
void Tau_track_memory_rss_and_hwm_here(void);

/*
 Records "System load", the average over a minute, periodically, as Tau_track_memory does the heap.
 */
void Tau_track_load(void);

/*
 Records "System load" now.
 */
void Tau_track_load_here(void);

/*
 Undoes Tau_disable_tracking_load.
 */
void Tau_enable_tracking_load(void);

/*
 Stops recording "System load", periodically and on the spot.
 */
void Tau_disable_tracking_load(void);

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
 Makes tracing the default. The header calls it, as the program starts, with -DTRACING_ON.
 */
void Tau_built_for_tracing(int also_profiling);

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
 Records the context event "Message size received in wait".
 */
void Tau_wait_data(int bytes);

/*
 As Tau_metadata, under the name `<name>_|_<iteration>`.
 */
void Tau_metadata_iteration(const char *name, int iteration, const char *value);

/*
 Adds a pair that is tied to the running call of the innermost timer.
 */
void Tau_context_metadata(const char *name, const char *value);

/*
 Adds a pair that is tied to the running call of the innermost phase, or else to the root.
 */
void Tau_phase_metadata(const char *name, const char *value);

/*
 Returns a value for Tau_metadata_nested.
 */
void *Tau_metadata_text(const char *value);

/*
 As Tau_metadata_text, for a number.
 */
void *Tau_metadata_number(double value);

/*
 As Tau_metadata_text, for an object or an array, which is empty at first.
 */
void *Tau_metadata_members(void);

/*
 Puts a value into an object.
 */
void Tau_metadata_object_put(void *object, const char *key, void *value);

/*
 Puts a value into an array, which grows as needed.
 */
void Tau_metadata_array_put(void *array, int index, void *value);

/*
 Adds a value as it is now: one pair for each text or number in it, named `name.key[index]`. They
 are added as by Tau_context_metadata if `in_context` is not 0, else as by Tau_metadata.
 */
void Tau_metadata_nested(const char *name, void *value, int in_context);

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
 Returns `group` with TAU_PHASE added. Do not free it.
 */
char *Tau_phase_enable(const char *group);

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
 Returns the calling thread's innermost running call. It stays valid after the call has ended.
 */
void *Tau_query_current_event(void);

/*
 Returns the call that this one was made in. Returns NULL for the root's, and for NULL.
 */
void *Tau_query_parent_event(void *call);

/*
 Returns the name of a call's timer, without its type; NULL for NULL. The string lasts.
 */
const char *Tau_query_event_name(void *call);

/*
 Returns the name of the innermost timer of a task, or of the calling thread given its number.
 */
const char *Tau_get_current_timer_name(int task);

/*
 Returns how many timers are running on a task or the calling thread, besides the root.
 */
int Tau_get_current_stack_depth(int task);

/*
 Takes no samples of that thread until Tau_sampling_resume.
 */
void Tau_sampling_suspend(int tid);

/*
 Samples that thread again.
 */
void Tau_sampling_resume(int tid);

/*
 As Tau_sampling_suspend, for the calling thread.
 */
void Tau_sampling_timer_pause(void);

/*
 As Tau_sampling_resume, for the calling thread.
 */
void Tau_sampling_timer_resume(void);

/*
 Begins to sample the calling thread, as its first timer would.
 */
void Tau_sampling_init_if_necessary(void);

/*
 The same as Tau_sampling_init_if_necessary.
 */
void Tau_sampling_defer_init(void);

/*
 The same as Tau_sampling_suspend. The samples so far are kept.
 */
void Tau_sampling_finalize_if_necessary(int tid);

/*
 Ends the sampling of all threads, for good. The samples so far are kept.
 */
void Tau_sampling_stop_sampling(void);

/*
 The same as Tau_sampling_stop_sampling.
 */
void Tau_sampling_disable_signal(void);

/*
 Sets the calls in a timer's own row, on a task or the calling thread. Later calls add to them.
 */
void Tau_set_calls(void *handle, long calls, int task);

/*
 As Tau_set_calls, for the calls that the timer made.
 */
void Tau_set_child_calls(void *handle, long calls, int task);

/*
 As Tau_set_calls, for the inclusive values, one for each counter. Times are microseconds.
 */
void Tau_set_inclusive_values(void *handle, const double *values, int task);

/*
 As Tau_set_inclusive_values, for the exclusive ones.
 */
void Tau_set_exclusive_values(void *handle, const double *values, int task);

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
 Makes the task, if the number is not in use. A task's root runs from its creation.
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
 Tau_dynamic_start, with the arguments that it has in today's TAU.
 */
void Tau_start_numbered(const char *name, int is_phase);

/*
 Tau_dynamic_stop, with the arguments that it has in today's TAU.
 */
void Tau_stop_numbered(const char *name, int is_phase);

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

/*
 The same as Tau_get_profiler.
 */
void *Tau_get_function_info(const char *name,
                            const char *type_name,
                            TauGroup_t group,
                            const char *group_name);

/*
 Returns the timer that Tau_start would start. If it is new and `create` is 0, returns NULL.
 */
void *Tau_pure_search_for_function(const char *name, int create);

/*
 The same as Tau_start.
 */
void Tau_pure_start(const char *name);

/*
 The same as Tau_stop.
 */
void Tau_pure_stop(const char *name);

/*
 The same as Tau_start_timer.
 */
void Tau_lite_start_timer(void *handle, int phase);

/*
 The same as Tau_stop_timer.
 */
void Tau_lite_stop_timer(void *handle);

/*
 The same as Tau_global_stop.
 */
void Tau_stop_current_timer(void);

/* Each records the event "Message size for" its operation. */
void Tau_scatterv_data(int bytes);
void Tau_gatherv_data(int bytes);
void Tau_ireduce_data(int bytes);
void Tau_ibcast_data(int bytes);
void Tau_igather_data(int bytes);
void Tau_igatherv_data(int bytes);
void Tau_iscatter_data(int bytes);
void Tau_iscatterv_data(int bytes);
void Tau_iallgather_data(int bytes);
void Tau_iallgatherv_data(int bytes);
void Tau_ialltoall_data(int bytes);
void Tau_ialltoallv_data(int bytes);
void Tau_ialltoallw_data(int bytes);
void Tau_iallreduce_data(int bytes);
void Tau_ireducescatter_data(int bytes);
void Tau_iscan_data(int bytes);
void Tau_iexscan_data(int bytes);
void Tau_nallgather_data(int bytes);
void Tau_nallgatherv_data(int bytes);
void Tau_nalltoall_data(int bytes);
void Tau_nalltoallv_data(int bytes);
void Tau_nalltoallw_data(int bytes);
void Tau_inallgather_data(int bytes);
void Tau_inallgatherv_data(int bytes);
void Tau_inalltoall_data(int bytes);
void Tau_inalltoallv_data(int bytes);
void Tau_inalltoallw_data(int bytes);
void Tau_reducescatterblock_data(int bytes);
void Tau_ireducescatterblock_data(int bytes);
void Tau_isendrecv_data(int bytes);
void Tau_isendrecv_rep_data(int bytes);
void Tau_allgatherc_data(int bytes);
void Tau_iallgatherc_data(int bytes);
void Tau_allgathervc_data(int bytes);
void Tau_iallgathervc_data(int bytes);
void Tau_allreducec_data(int bytes);
void Tau_iallreducec_data(int bytes);
void Tau_alltoallc_data(int bytes);
void Tau_ialltoallc_data(int bytes);
void Tau_alltoallvc_data(int bytes);
void Tau_ialltoallvc_data(int bytes);
void Tau_alltoallwc_data(int bytes);
void Tau_ialltoallwc_data(int bytes);
void Tau_bcastc_data(int bytes);
void Tau_ibcastc_data(int bytes);
void Tau_gatherc_data(int bytes);
void Tau_igatherc_data(int bytes);
void Tau_gathervc_data(int bytes);
void Tau_igathervc_data(int bytes);
void Tau_reducec_data(int bytes);
void Tau_ireducec_data(int bytes);
void Tau_reducescatterc_data(int bytes);
void Tau_ireducescatterc_data(int bytes);
void Tau_scanc_data(int bytes);
void Tau_iscanc_data(int bytes);
void Tau_scatterc_data(int bytes);
void Tau_iscatterc_data(int bytes);
void Tau_scattervc_data(int bytes);
void Tau_iscattervc_data(int bytes);
void Tau_sendc_data(int bytes);
void Tau_isendc_data(int bytes);
void Tau_recvc_data(int bytes);
void Tau_irecvc_data(int bytes);
void Tau_sendrecvc_data(int bytes);
void Tau_isendrecvc_data(int bytes);
void Tau_ssendc_data(int bytes);
void Tau_issendc_data(int bytes);
void Tau_reducescatterblockc_data(int bytes);
void Tau_ireducescatterblockc_data(int bytes);
void Tau_nallgatherc_data(int bytes);
void Tau_inallgatherc_data(int bytes);
void Tau_nallgathervc_data(int bytes);
void Tau_inallgathervc_data(int bytes);
void Tau_nalltoallc_data(int bytes);
void Tau_inalltoallc_data(int bytes);
void Tau_nalltoallvc_data(int bytes);
void Tau_inalltoallvc_data(int bytes);
void Tau_nalltoallwc_data(int bytes);
void Tau_inalltoallwc_data(int bytes);

#ifdef __cplusplus
}
#endif

#if defined(TRACING_ON) && defined(__GNUC__)
static __attribute__((__constructor__(101), __no_instrument_function__)) void Tau_tracing_on_(void) {
#ifdef PROFILING_ON
  Tau_built_for_tracing(1);
#else
  Tau_built_for_tracing(0);
#endif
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

#ifdef __cplusplus
#define TAU_TEXT_(given) ::tau_detail::text(given)
#define TAU_AROUND_(timer, statement) Tau_Profile_Wrapper tau_running_(timer); statement;
#else
#define TAU_TEXT_(given) given
#define TAU_AROUND_(timer, statement) Tau_start_timer(timer, 0); statement; Tau_stop_timer(timer);
#endif

/* Today's TAU changed the arguments of these five. The functions keep the original's, and a call
 * in either form compiles. */
#define Tau_start_timer(...) TAU_EIGHTH_(__VA_ARGS__, 0, 0, 0, 0, Tau_start_timer_task, Tau_start_timer, 0, 0)(__VA_ARGS__)
#define Tau_stop_timer(...) TAU_EIGHTH_(__VA_ARGS__, 0, 0, 0, 0, 0, Tau_stop_timer_task, Tau_stop_timer, 0)(__VA_ARGS__)
#define Tau_dynamic_start(...) TAU_EIGHTH_(__VA_ARGS__, 0, 0, 0, 0, Tau_dynamic_start, Tau_start_numbered, 0, 0)(__VA_ARGS__)
#define Tau_dynamic_stop(...) TAU_EIGHTH_(__VA_ARGS__, 0, 0, 0, 0, Tau_dynamic_stop, Tau_stop_numbered, 0, 0)(__VA_ARGS__)
#define Tau_get_event_vals(...) TAU_EIGHTH_(__VA_ARGS__, Tau_get_event_statistics, Tau_get_event_vals, 0)(__VA_ARGS__)

/* Timers by name. */
#ifdef TAU_DISABLE_API
#define TAU_START(name) ((void)0)
#define TAU_STOP(name) ((void)0)
#else
#define TAU_START(name) Tau_start(TAU_TEXT_(name))
#define TAU_STOP(name) Tau_stop(TAU_TEXT_(name))
#endif
#define TAU_STATIC_TIMER_START TAU_START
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
#define TAU_PROFILE_STMT(statement) statement;

/* These no longer mean anything. */
#define TYPE_STRING(variable, text)
#define PROFILED_BLOCK(name, type)
#define TAU_STORE_ALL_EVENTS

/* Tasks: profiles of their own, that any thread may record into. */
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
#define TAU_PROFILE_TIMER_GET_NAME(timer) Tau_profile_get_name(timer)
#define TAU_PROFILE_TIMER_GET_TYPE(timer) Tau_profile_get_type(timer)
#define TAU_PROFILE_TIMER_GET_GROUP(timer) Tau_profile_get_group(timer)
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
#define TAU_PROFILE_GET_NODE() Tau_get_node()
#define TAU_PROFILE_GET_CONTEXT() Tau_get_context()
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
#define TAU_MAPPING_PROFILE_GET_NAME(timer) Tau_profile_get_name(timer)
#define TAU_MAPPING_PROFILE_GET_TYPE(timer) Tau_profile_get_type(timer)
#define TAU_MAPPING_PROFILE_GET_GROUP(timer) Tau_profile_get_group(timer)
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
#define TAU_SCATTERV_DATA(bytes) Tau_scatterv_data(bytes)
#define TAU_GATHERV_DATA(bytes) Tau_gatherv_data(bytes)
#define TAU_IREDUCE_DATA(bytes) Tau_ireduce_data(bytes)
#define TAU_IBCAST_DATA(bytes) Tau_ibcast_data(bytes)
#define TAU_IGATHER_DATA(bytes) Tau_igather_data(bytes)
#define TAU_IGATHERV_DATA(bytes) Tau_igatherv_data(bytes)
#define TAU_ISCATTER_DATA(bytes) Tau_iscatter_data(bytes)
#define TAU_ISCATTERV_DATA(bytes) Tau_iscatterv_data(bytes)
#define TAU_IALLGATHER_DATA(bytes) Tau_iallgather_data(bytes)
#define TAU_IALLGATHERV_DATA(bytes) Tau_iallgatherv_data(bytes)
#define TAU_IALLTOALL_DATA(bytes) Tau_ialltoall_data(bytes)
#define TAU_IALLTOALLV_DATA(bytes) Tau_ialltoallv_data(bytes)
#define TAU_IALLTOALLW_DATA(bytes) Tau_ialltoallw_data(bytes)
#define TAU_IALLREDUCE_DATA(bytes) Tau_iallreduce_data(bytes)
#define TAU_IREDUCESCATTER_DATA(bytes) Tau_ireducescatter_data(bytes)
#define TAU_ISCAN_DATA(bytes) Tau_iscan_data(bytes)
#define TAU_IEXSCAN_DATA(bytes) Tau_iexscan_data(bytes)
#define TAU_NALLGATHER_DATA(bytes) Tau_nallgather_data(bytes)
#define TAU_NALLGATHERV_DATA(bytes) Tau_nallgatherv_data(bytes)
#define TAU_NALLTOALL_DATA(bytes) Tau_nalltoall_data(bytes)
#define TAU_NALLTOALLV_DATA(bytes) Tau_nalltoallv_data(bytes)
#define TAU_NALLTOALLW_DATA(bytes) Tau_nalltoallw_data(bytes)
#define TAU_INALLGATHER_DATA(bytes) Tau_inallgather_data(bytes)
#define TAU_INALLGATHERV_DATA(bytes) Tau_inallgatherv_data(bytes)
#define TAU_INALLTOALL_DATA(bytes) Tau_inalltoall_data(bytes)
#define TAU_INALLTOALLV_DATA(bytes) Tau_inalltoallv_data(bytes)
#define TAU_INALLTOALLW_DATA(bytes) Tau_inalltoallw_data(bytes)
#define TAU_REDUCESCATTER_BLOCK_DATA(bytes) Tau_reducescatterblock_data(bytes)
#define TAU_IREDUCESCATTER_BLOCK_DATA(bytes) Tau_ireducescatterblock_data(bytes)
#define TAU_ISENDRECV_DATA(bytes) Tau_isendrecv_data(bytes)
#define TAU_ISENDRECV_REP_DATA(bytes) Tau_isendrecv_rep_data(bytes)
#define TAU_ALLGATHERC_DATA(bytes) Tau_allgatherc_data(bytes)
#define TAU_IALLGATHERC_DATA(bytes) Tau_iallgatherc_data(bytes)
#define TAU_ALLGATHERVC_DATA(bytes) Tau_allgathervc_data(bytes)
#define TAU_IALLGATHERVC_DATA(bytes) Tau_iallgathervc_data(bytes)
#define TAU_ALLREDUCEC_DATA(bytes) Tau_allreducec_data(bytes)
#define TAU_IALLREDUCEC_DATA(bytes) Tau_iallreducec_data(bytes)
#define TAU_ALLTOALLC_DATA(bytes) Tau_alltoallc_data(bytes)
#define TAU_IALLTOALLC_DATA(bytes) Tau_ialltoallc_data(bytes)
#define TAU_ALLTOALLVC_DATA(bytes) Tau_alltoallvc_data(bytes)
#define TAU_IALLTOALLVC_DATA(bytes) Tau_ialltoallvc_data(bytes)
#define TAU_ALLTOALLWC_DATA(bytes) Tau_alltoallwc_data(bytes)
#define TAU_IALLTOALLWC_DATA(bytes) Tau_ialltoallwc_data(bytes)
#define TAU_BCASTC_DATA(bytes) Tau_bcastc_data(bytes)
#define TAU_IBCASTC_DATA(bytes) Tau_ibcastc_data(bytes)
#define TAU_GATHERC_DATA(bytes) Tau_gatherc_data(bytes)
#define TAU_IGATHERC_DATA(bytes) Tau_igatherc_data(bytes)
#define TAU_GATHERVC_DATA(bytes) Tau_gathervc_data(bytes)
#define TAU_IGATHERVC_DATA(bytes) Tau_igathervc_data(bytes)
#define TAU_REDUCEC_DATA(bytes) Tau_reducec_data(bytes)
#define TAU_IREDUCEC_DATA(bytes) Tau_ireducec_data(bytes)
#define TAU_REDUCESCATTERC_DATA(bytes) Tau_reducescatterc_data(bytes)
#define TAU_IREDUCESCATTERC_DATA(bytes) Tau_ireducescatterc_data(bytes)
#define TAU_SCANC_DATA(bytes) Tau_scanc_data(bytes)
#define TAU_ISCANC_DATA(bytes) Tau_iscanc_data(bytes)
#define TAU_SCATTERC_DATA(bytes) Tau_scatterc_data(bytes)
#define TAU_ISCATTERC_DATA(bytes) Tau_iscatterc_data(bytes)
#define TAU_SCATTERVC_DATA(bytes) Tau_scattervc_data(bytes)
#define TAU_ISCATTERVC_DATA(bytes) Tau_iscattervc_data(bytes)
#define TAU_SENDC_DATA(bytes) Tau_sendc_data(bytes)
#define TAU_ISENDC_DATA(bytes) Tau_isendc_data(bytes)
#define TAU_RECVC_DATA(bytes) Tau_recvc_data(bytes)
#define TAU_IRECVC_DATA(bytes) Tau_irecvc_data(bytes)
#define TAU_SENDRECVC_DATA(bytes) Tau_sendrecvc_data(bytes)
#define TAU_ISENDRECVC_DATA(bytes) Tau_isendrecvc_data(bytes)
#define TAU_SSENDC_DATA(bytes) Tau_ssendc_data(bytes)
#define TAU_ISSENDC_DATA(bytes) Tau_issendc_data(bytes)
#define TAU_REDUCESCATTER_BLOCKC_DATA(bytes) Tau_reducescatterblockc_data(bytes)
#define TAU_IREDUCESCATTER_BLOCKC_DATA(bytes) Tau_ireducescatterblockc_data(bytes)
#define TAU_NALLGATHERC_DATA(bytes) Tau_nallgatherc_data(bytes)
#define TAU_INALLGATHERC_DATA(bytes) Tau_inallgatherc_data(bytes)
#define TAU_NALLGATHERVC_DATA(bytes) Tau_nallgathervc_data(bytes)
#define TAU_INALLGATHERVC_DATA(bytes) Tau_inallgathervc_data(bytes)
#define TAU_NALLTOALLC_DATA(bytes) Tau_nalltoallc_data(bytes)
#define TAU_INALLTOALLC_DATA(bytes) Tau_inalltoallc_data(bytes)
#define TAU_NALLTOALLVC_DATA(bytes) Tau_nalltoallvc_data(bytes)
#define TAU_INALLTOALLVC_DATA(bytes) Tau_inalltoallvc_data(bytes)
#define TAU_NALLTOALLWC_DATA(bytes) Tau_nalltoallwc_data(bytes)
#define TAU_INALLTOALLWC_DATA(bytes) Tau_inalltoallwc_data(bytes)

#ifdef __cplusplus

/* Timers and phases that run to the end of their scope. The name is worked out on the first pass,
 * once for each instance of a template. The dynamic ones are `name [1]`, `name [2]` and so on. */
#define TAU_PROFILE(name, type, group) \
  static void *tauFI = NULL; \
  TAU_ONCE_(tauFI, Tau_profile_c_timer(&tauFI, TAU_TEXT_(name), TAU_TEXT_(type), (TauGroup_t)(group), #group)); \
  Tau_Profile_Wrapper tauFProf(tauFI);
#define TAU_PHASE(name, type, group) \
  static void *tauFInfo = NULL; \
  TAU_ONCE_(tauFInfo, Tau_profile_c_timer(&tauFInfo, TAU_TEXT_(name), TAU_TEXT_(type), (TauGroup_t)(group), #group)); \
  Tau_Profile_Wrapper tauFProf(tauFInfo, 1);
#define TAU_DYNAMIC_PROFILE(name, type, group) \
  static int tau_passes_ = 1; \
  Tau_Profile_Wrapper tauFProf(::tau_detail::numbered(TAU_NEXT_(tau_passes_), TAU_TEXT_(name), TAU_TEXT_(type), group, #group));
#define TAU_DYNAMIC_PHASE(name, type, group) \
  static int tau_passes_ = 1; \
  Tau_Profile_Wrapper tauFProf(::tau_detail::numbered(TAU_NEXT_(tau_passes_), TAU_TEXT_(name), TAU_TEXT_(type), group, #group), 1);
#define TAU_MAPPING_PROFILE(timer) Tau_Profile_Wrapper timer##tauFP(timer);
/* For the TAU_PROFILE of the same scope. */
#define TAU_PROFILE_SET_GROUP_NAME(name) Tau_profile_set_group_name(tauFI, TAU_TEXT_(name));

/* Types for the timers of templates. */
#define TAU_TYPE_STRING(var, text) static std::string var(text);
#define TAU_CT(object) TAU_TYPE_NAME_(object)
#define CT(object) TAU_TYPE_NAME_(object)

/* A `new` or `delete` expression, whose block is recorded. */
#define TAU_NEW(expression, bytes) ::tau_detail::allocated(expression, bytes, __FILE__, __LINE__)
#define TAU_DELETE(expression, pointer) ::tau_detail::freeing(pointer, __FILE__, __LINE__), expression

#else

/* These mean nothing in C. */
#define TAU_PROFILE(name, type, group)
#define TAU_PHASE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define TAU_DYNAMIC_PHASE(name, type, group)
#define TAU_PROFILE_SET_GROUP_NAME(name)
#define TAU_TYPE_STRING(var, text)
#define TAU_CT(object)
#define CT(object)

#endif

#ifdef __cplusplus
#include "TauCppAPI.h"
#endif

#else /* not TAU_ENABLED */

/* A value that can also stand alone as a statement, without a warning. */
#ifdef __GNUC__
#define TAU_VALUE_(value) Tau_off_value_(value)
static __inline__ __attribute__((__unused__)) int Tau_off_value_(int value) { return value; }
#else
#define TAU_VALUE_(value) (value)
#endif

#ifdef TAU_DISABLE_API
#define TAU_START(name) ((void)0)
#define TAU_STOP(name) ((void)0)
#else
#define TAU_START(name) ((void)0)
#define TAU_STOP(name) ((void)0)
#endif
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
#define TYPE_STRING(variable, text)
#define PROFILED_BLOCK(name, type)
#define TAU_STORE_ALL_EVENTS
#define TAU_CREATE_TASK(task) ((void)((task) = 0))
#define TAU_START_TASK(name, task) ((void)0)
#define TAU_STOP_TASK(name, task) ((void)0)
#define TAU_PROFILER_START_TASK(handle, task) (void)0;
#define TAU_PROFILER_STOP_TASK(handle, task) (void)0;
#define TAU_PROFILER_GET_CALLS_TASK(handle, calls, task) ((void)0)
#define TAU_PROFILER_GET_CHILD_CALLS_TASK(handle, calls, task) ((void)0)
#define TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(handle, values, task) ((void)0)
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(handle, values, task) ((void)0)
#define TAU_PROFILER_GET_COUNTER_INFO_TASK(names, count, task) (void)0;
#define TAU_PROFILER_SET_CALLS_TASK(handle, calls, task) ((void)0)
#define TAU_PROFILER_SET_CHILD_CALLS_TASK(handle, calls, task) ((void)0)
#define TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK(handle, values, task) ((void)0)
#define TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK(handle, values, task) ((void)0)
#define TAU_DB_DUMP_PREFIX_TASK(prefix, task) (void)0;
#define TAU_TRIGGER_EVENT(name, value) ((void)0)
#define TAU_TRIGGER_EVENT_THREAD(name, value, thread) ((void)0)
#define TAU_TRIGGER_CONTEXT_EVENT(name, value) ((void)0)
#define TAU_TRIGGER_CONTEXT_EVENT_THREAD(name, value, thread) ((void)0)
#define TAU_EVENT_THREAD(event, value, thread) ((void)0)
#define TAU_CONTEXT_EVENT_THREAD(event, value, thread) (void)0;
#define TAU_CONTEXT_EVENT_THREAD_TS(event, value, thread, timestamp) (void)0;
#define TAU_DISABLE_CONTEXT_EVENT(event) (void)0;
#define TAU_ENABLE_CONTEXT_EVENT(event) (void)0;
#define TAU_PROFILE_TIMER_SET_NAME(timer, name) (void)0;
#define TAU_PROFILE_TIMER_SET_TYPE(timer, type) (void)0;
#define TAU_PROFILE_TIMER_SET_GROUP(timer, group) (void)0;
#define TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, name) (void)0;
#define TAU_PROFILE_TIMER_GET_NAME(timer) ""
#define TAU_PROFILE_TIMER_GET_TYPE(timer) ""
#define TAU_PROFILE_TIMER_GET_GROUP(timer) TAU_VALUE_(0)
#define TAU_PROFILE_TIMER_GET_GROUP_NAME(timer) ""
#define TAU_EXCLUDE_FUNCTION(timer) ((void)0)
#define TAU_INCLUDE_FUNCTION(timer) ((void)0)
#define TAU_EXCLUDE_FUNCTION_BY_NAME(part) ((void)0)
#define TAU_INCLUDE_FUNCTION_BY_NAME(part) ((void)0)
#define TAU_ENABLE_FUNCTION_EXCLUSION() ((void)0)
#define TAU_DISABLE_FUNCTION_EXCLUSION() ((void)0)
#define TAU_EXCLUDE_DEFAULT_GROUP() ((void)0)
#define TAU_INCLUDE_DEFAULT_GROUP() ((void)0)
#define TAU_QUERY_DECLARE_EVENT(call)
#define TAU_QUERY_GET_CURRENT_EVENT(call) (void)0;
#define TAU_QUERY_GET_PARENT_EVENT(call) (void)0;
#define TAU_QUERY_GET_EVENT_NAME(call, name) (void)0;
#define TAU_PROFILE_GET_NODE() TAU_VALUE_(-1)
#define TAU_PROFILE_GET_CONTEXT() TAU_VALUE_(-1)
#define TAU_PROFILE_GET_THREAD() TAU_VALUE_(-1)
#define TAU_PROFILE_SET_THREAD(thread) (void)0;
#define TAU_METADATA_ITERATION(name, iteration, value) (void)0;
#define TAU_CONTEXT_METADATA(name, value) (void)0;
#define TAU_PHASE_METADATA(name, value) (void)0;
#define TAU_METADATA_STRING(var, value)
#define TAU_METADATA_INTEGER(var, value)
#define TAU_METADATA_DOUBLE(var, value)
#define TAU_METADATA_TRUE(var)
#define TAU_METADATA_FALSE(var)
#define TAU_METADATA_NULL(var)
#define TAU_METADATA_ARRAY(var, length)
#define TAU_METADATA_OBJECT(var, key, value)
#define TAU_METADATA_ARRAY_PUT(array, index, value) (void)0;
#define TAU_METADATA_OBJECT_PUT(object, key, value) (void)0;
#define TAU_STRUCTURED_METADATA(name, value) (void)0;
#define TAU_STRUCTURED_CONTEXT_METADATA(name, value) (void)0;
#define TAU_TRACK_MEMORY_FOOTPRINT() ((void)0)
#define TAU_TRACK_MEMORY_FOOTPRINT_HERE() ((void)0)
#define TAU_TRACK_LOAD() ((void)0)
#define TAU_TRACK_LOAD_HERE() ((void)0)
#define TAU_ENABLE_TRACKING_LOAD() ((void)0)
#define TAU_DISABLE_TRACKING_LOAD() ((void)0)
#define TAU_MAP_(name, key, spelling)
#define TAU_MAPPING(statement, key) statement
#define TAU_MAPPING_REGISTER(name, key) (void)0;
#define TAU_MAPPING_CREATE(name, type, key, group_name, thread) (void)0;
#define TAU_MAPPING_CREATE1(name, type, key, group, group_name, thread) (void)0;
#define TAU_MAPPING_TIMER_CREATE(timer, name, type, group, group_name) (void)0;
#define TAU_MAPPING_OBJECT(timer)
#define TAU_MAPPING_LINK(timer, key) (void)0;
#define TAU_MAPPING_PROFILE_TIMER(var, timer, thread)
#define TAU_MAPPING_PROFILE_START(timer, thread) (void)0;
#define TAU_MAPPING_PROFILE_STOP(thread) (void)0;
#define TAU_MAPPING_PROFILE_STOP_TIMER(timer, thread) (void)0;
#define TAU_MAPPING_PROFILE_EXIT(reason, thread) (void)0;
#define TAU_MAPPING_DB_DUMP(thread) (void)0;
#define TAU_MAPPING_DB_PURGE(thread) (void)0;
#define TAU_MAPPING_PROFILE_SET_NODE(node, thread) (void)0;
#define TAU_MAPPING_PROFILE_SET_NAME(timer, name) (void)0;
#define TAU_MAPPING_PROFILE_SET_TYPE(timer, type) (void)0;
#define TAU_MAPPING_PROFILE_SET_GROUP(timer, group) (void)0;
#define TAU_MAPPING_PROFILE_SET_GROUP_NAME(timer, name) (void)0;
#define TAU_MAPPING_PROFILE_GET_NAME(timer) ""
#define TAU_MAPPING_PROFILE_GET_TYPE(timer) ""
#define TAU_MAPPING_PROFILE_GET_GROUP(timer) TAU_VALUE_(0)
#define TAU_MAPPING_PROFILE_GET_GROUP_NAME(timer) ""
#define TAU_TRACK_POWER() ((void)0)
#define TAU_TRACK_POWER_HERE() ((void)0)
#define TAU_ENABLE_TRACKING_POWER() ((void)0)
#define TAU_DISABLE_TRACKING_POWER() ((void)0)
#define TAU_TRACK_MPI_T() ((void)0)
#define TAU_TRACK_MPI_T_HERE() ((void)0)
#define TAU_ENABLE_TRACKING_MPI_T() ((void)0)
#define TAU_DISABLE_TRACKING_MPI_T() ((void)0)
#define TAU_MEMDBG_PROTECT_ABOVE(on) (void)0;
#define TAU_MEMDBG_PROTECT_BELOW(on) (void)0;
#define TAU_MEMDBG_PROTECT_FREE(on) (void)0;
#define TAU_DB_MERGED_DUMP() (void)0;
#define TAU_ONLINE_DUMP() TAU_VALUE_(0)
#define TAU_SET_USER_CLOCK(value) (void)0;
#define TAU_SET_USER_CLOCK_THREAD(value, thread) (void)0;
#define TAU_TRACE_SENDMSG_REMOTE(tag, destination, bytes, remote) (void)0;
#define TAU_TRACE_RECVMSG_REMOTE(tag, source, bytes, remote) (void)0;
#define TAU_TRACE_BARRIER_ALL_START(tag) (void)0;
#define TAU_TRACE_BARRIER_ALL_END(tag) (void)0;
#define TAU_TRACE_RMA_COLLECTIVE_BEGIN(...) (void)0;
#define TAU_TRACE_RMA_COLLECTIVE_END(...) (void)0;
#define TAU_WAIT_DATA(bytes) ((void)0)
#define TAU_SCATTERV_DATA(bytes) ((void)0)
#define TAU_GATHERV_DATA(bytes) ((void)0)
#define TAU_IREDUCE_DATA(bytes) ((void)0)
#define TAU_IBCAST_DATA(bytes) ((void)0)
#define TAU_IGATHER_DATA(bytes) ((void)0)
#define TAU_IGATHERV_DATA(bytes) ((void)0)
#define TAU_ISCATTER_DATA(bytes) ((void)0)
#define TAU_ISCATTERV_DATA(bytes) ((void)0)
#define TAU_IALLGATHER_DATA(bytes) ((void)0)
#define TAU_IALLGATHERV_DATA(bytes) ((void)0)
#define TAU_IALLTOALL_DATA(bytes) ((void)0)
#define TAU_IALLTOALLV_DATA(bytes) ((void)0)
#define TAU_IALLTOALLW_DATA(bytes) ((void)0)
#define TAU_IALLREDUCE_DATA(bytes) ((void)0)
#define TAU_IREDUCESCATTER_DATA(bytes) ((void)0)
#define TAU_ISCAN_DATA(bytes) ((void)0)
#define TAU_IEXSCAN_DATA(bytes) ((void)0)
#define TAU_NALLGATHER_DATA(bytes) ((void)0)
#define TAU_NALLGATHERV_DATA(bytes) ((void)0)
#define TAU_NALLTOALL_DATA(bytes) ((void)0)
#define TAU_NALLTOALLV_DATA(bytes) ((void)0)
#define TAU_NALLTOALLW_DATA(bytes) ((void)0)
#define TAU_INALLGATHER_DATA(bytes) ((void)0)
#define TAU_INALLGATHERV_DATA(bytes) ((void)0)
#define TAU_INALLTOALL_DATA(bytes) ((void)0)
#define TAU_INALLTOALLV_DATA(bytes) ((void)0)
#define TAU_INALLTOALLW_DATA(bytes) ((void)0)
#define TAU_REDUCESCATTER_BLOCK_DATA(bytes) ((void)0)
#define TAU_IREDUCESCATTER_BLOCK_DATA(bytes) ((void)0)
#define TAU_ISENDRECV_DATA(bytes) ((void)0)
#define TAU_ISENDRECV_REP_DATA(bytes) ((void)0)
#define TAU_ALLGATHERC_DATA(bytes) ((void)0)
#define TAU_IALLGATHERC_DATA(bytes) ((void)0)
#define TAU_ALLGATHERVC_DATA(bytes) ((void)0)
#define TAU_IALLGATHERVC_DATA(bytes) ((void)0)
#define TAU_ALLREDUCEC_DATA(bytes) ((void)0)
#define TAU_IALLREDUCEC_DATA(bytes) ((void)0)
#define TAU_ALLTOALLC_DATA(bytes) ((void)0)
#define TAU_IALLTOALLC_DATA(bytes) ((void)0)
#define TAU_ALLTOALLVC_DATA(bytes) ((void)0)
#define TAU_IALLTOALLVC_DATA(bytes) ((void)0)
#define TAU_ALLTOALLWC_DATA(bytes) ((void)0)
#define TAU_IALLTOALLWC_DATA(bytes) ((void)0)
#define TAU_BCASTC_DATA(bytes) ((void)0)
#define TAU_IBCASTC_DATA(bytes) ((void)0)
#define TAU_GATHERC_DATA(bytes) ((void)0)
#define TAU_IGATHERC_DATA(bytes) ((void)0)
#define TAU_GATHERVC_DATA(bytes) ((void)0)
#define TAU_IGATHERVC_DATA(bytes) ((void)0)
#define TAU_REDUCEC_DATA(bytes) ((void)0)
#define TAU_IREDUCEC_DATA(bytes) ((void)0)
#define TAU_REDUCESCATTERC_DATA(bytes) ((void)0)
#define TAU_IREDUCESCATTERC_DATA(bytes) ((void)0)
#define TAU_SCANC_DATA(bytes) ((void)0)
#define TAU_ISCANC_DATA(bytes) ((void)0)
#define TAU_SCATTERC_DATA(bytes) ((void)0)
#define TAU_ISCATTERC_DATA(bytes) ((void)0)
#define TAU_SCATTERVC_DATA(bytes) ((void)0)
#define TAU_ISCATTERVC_DATA(bytes) ((void)0)
#define TAU_SENDC_DATA(bytes) ((void)0)
#define TAU_ISENDC_DATA(bytes) ((void)0)
#define TAU_RECVC_DATA(bytes) ((void)0)
#define TAU_IRECVC_DATA(bytes) ((void)0)
#define TAU_SENDRECVC_DATA(bytes) ((void)0)
#define TAU_ISENDRECVC_DATA(bytes) ((void)0)
#define TAU_SSENDC_DATA(bytes) ((void)0)
#define TAU_ISSENDC_DATA(bytes) ((void)0)
#define TAU_REDUCESCATTER_BLOCKC_DATA(bytes) ((void)0)
#define TAU_IREDUCESCATTER_BLOCKC_DATA(bytes) ((void)0)
#define TAU_NALLGATHERC_DATA(bytes) ((void)0)
#define TAU_INALLGATHERC_DATA(bytes) ((void)0)
#define TAU_NALLGATHERVC_DATA(bytes) ((void)0)
#define TAU_INALLGATHERVC_DATA(bytes) ((void)0)
#define TAU_NALLTOALLC_DATA(bytes) ((void)0)
#define TAU_INALLTOALLC_DATA(bytes) ((void)0)
#define TAU_NALLTOALLVC_DATA(bytes) ((void)0)
#define TAU_INALLTOALLVC_DATA(bytes) ((void)0)
#define TAU_NALLTOALLWC_DATA(bytes) ((void)0)
#define TAU_INALLTOALLWC_DATA(bytes) ((void)0)
#ifdef __cplusplus
#define TAU_PROFILE(name, type, group)
#define TAU_PHASE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define TAU_DYNAMIC_PHASE(name, type, group)
#define TAU_MAPPING_PROFILE(timer)
#define TAU_PROFILE_SET_GROUP_NAME(name) (void)0;
#define TAU_TYPE_STRING(var, text)
#define TAU_CT(object) ""
#define CT(object) ""
#define TAU_NEW(expression, bytes) expression
#define TAU_DELETE(expression, pointer) expression
#else
#define TAU_PROFILE(name, type, group)
#define TAU_PHASE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define TAU_DYNAMIC_PHASE(name, type, group)
#define TAU_PROFILE_SET_GROUP_NAME(name)
#define TAU_TYPE_STRING(var, text)
#define TAU_CT(object)
#define CT(object)
#endif

#endif /* TAU_ENABLED */

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif
