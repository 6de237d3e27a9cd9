/* Stands in for each function in names.h, as a tracer does, with a thread-local variable. */
#include <stdint.h>

/* Not from its header, which declares some of those functions otherwise. */
void *dlsym(void *, const char *);
#define RTLD_NEXT ((void *)-1)

typedef intptr_t Word;
typedef Word Function(Word, Word, Word, Word, Word, Word, Word, Word);
static __thread volatile int calls;

#define STAND_IN(name)                                                         \
  Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) { \
    static Function *next;                                                     \
    if (!next) next = (Function *)dlsym(RTLD_NEXT, #name);                     \
    calls++;                                                                   \
    return next(a, b, c, d, e, f, g, h);                                       \
  }
#include "names.h"
