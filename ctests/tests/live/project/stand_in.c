/* Stands in for one function, as a tracer does, with a thread-local variable. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

#define TEXT(name) #name
#define NEXT(name) dlsym(RTLD_NEXT, TEXT(name))

typedef intptr_t Function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);
static __thread volatile int calls;

intptr_t NAME(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g) {
  static Function *next;
  if (!next) next = (Function *)NEXT(NAME);
  calls++;
  return next(a, b, c, d, e, f, g);
}
