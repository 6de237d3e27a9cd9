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

@PROTOTYPES@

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

@MACROS_ON@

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

@MACROS_OFF@

#endif /* TAU_ENABLED */

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif
