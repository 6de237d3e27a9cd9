/* Open MPI's names for the memory checker and for backtraces, as macros for libtau's functions.
 * libtau defines no opal_ symbol, since Open MPI would call it in place of its own.
 *
 * The header needs no -DPROFILING_ON. With -DOPAL_WANT_MEMCHECKER=0 the memchecker calls compile
 * to nothing, give OPAL_SUCCESS, and need no library. docs/memory-checking.md has the details. */
#ifndef TAU_OPAL_H
#define TAU_OPAL_H

#include <stddef.h>
#include <stdio.h>

#ifndef OPAL_WANT_MEMCHECKER
#define OPAL_WANT_MEMCHECKER 1
#endif

#define OPAL_SUCCESS 0
#define OPAL_ERROR (-1)
#define OPAL_ERR_OUT_OF_RESOURCE (-2)
#define OPAL_ERR_BAD_PARAM (-5)
#define OPAL_ERR_NOT_SUPPORTED (-8)
#define OPAL_ERR_NOT_FOUND (-13)

#ifdef __cplusplus
extern "C" {
#endif

void Tau_backtrace_print(FILE *file);
int Tau_backtrace_buffer(char ***messages, int *count);

int Tau_memchecker_select(void);
int Tau_memchecker_runindebugger(void);
int Tau_memchecker_isaddressable(const void *start, size_t length);
int Tau_memchecker_isdefined(const void *start, size_t length);
int Tau_memchecker_mem_noaccess(const void *start, size_t length);
int Tau_memchecker_mem_undefined(const void *start, size_t length);
int Tau_memchecker_mem_defined(const void *start, size_t length);
int Tau_memchecker_mem_defined_if_addressable(const void *start, size_t length);
int Tau_memchecker_create_block(const void *start, size_t length, const char *description);
int Tau_memchecker_discard_block(const void *start);
int Tau_memchecker_leakcheck(void);
int Tau_memchecker_get_vbits(const void *start, char *vbits, size_t length);
int Tau_memchecker_set_vbits(const void *start, const char *vbits, size_t length);

#ifdef __cplusplus
}
#endif

#define opal_backtrace_print Tau_backtrace_print
#define opal_backtrace_buffer Tau_backtrace_buffer

#if OPAL_WANT_MEMCHECKER
#define TAU_MEMCHECKER_(call) Tau_memchecker_##call
#elif defined(__GNUC__)
/* Arguments count as used but are not evaluated, and the value may be ignored without a warning. */
#define TAU_MEMCHECKER_(call) (__extension__({ (void)sizeof(Tau_memchecker_##call); OPAL_SUCCESS; }))
#else
#define TAU_MEMCHECKER_(call) ((void)sizeof(Tau_memchecker_##call), OPAL_SUCCESS)
#endif

#define opal_memchecker_base_select() TAU_MEMCHECKER_(select())
#define opal_memchecker_base_selected (opal_memchecker_base_runindebugger() != 0)
#define opal_memchecker_base_runindebugger() TAU_MEMCHECKER_(runindebugger())
#define opal_memchecker_base_isaddressable(p, len) TAU_MEMCHECKER_(isaddressable(p, len))
#define opal_memchecker_base_isdefined(p, len) TAU_MEMCHECKER_(isdefined(p, len))
#define opal_memchecker_base_mem_noaccess(p, len) TAU_MEMCHECKER_(mem_noaccess(p, len))
#define opal_memchecker_base_mem_undefined(p, len) TAU_MEMCHECKER_(mem_undefined(p, len))
#define opal_memchecker_base_mem_defined(p, len) TAU_MEMCHECKER_(mem_defined(p, len))
#define opal_memchecker_base_mem_defined_if_addressable(p, len) \
  TAU_MEMCHECKER_(mem_defined_if_addressable(p, len))
#define opal_memchecker_base_create_block(p, len, description) \
  TAU_MEMCHECKER_(create_block(p, len, description))
#define opal_memchecker_base_discard_block(p) TAU_MEMCHECKER_(discard_block(p))
#define opal_memchecker_base_leakcheck() TAU_MEMCHECKER_(leakcheck())
#define opal_memchecker_base_get_vbits(p, vbits, len) TAU_MEMCHECKER_(get_vbits(p, vbits, len))
#define opal_memchecker_base_set_vbits(p, vbits, len) TAU_MEMCHECKER_(set_vbits(p, vbits, len))

#endif
