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

@PROTOTYPES@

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

@MACROS_ON@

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
