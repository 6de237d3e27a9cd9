/* Part of module.o. The linker sends the module's jumps here (--wrap), so that the runtime can end or
 * set aside the calls that they leave, at the moment when they do. */
#define _GNU_SOURCE
#include <stdint.h>
#include <ucontext.h>

#define WRAPPER __attribute__((weak, visibility("hidden")))
#define CALLERS_STACK ((uintptr_t)__builtin_dwarf_cfa())

void Tau_hook_jump(uintptr_t stack_pointer, uintptr_t bottom, uintptr_t top);
void Tau_hook_longjmp(const void *buffer);

#define LONG_JUMP(name)                                 \
  _Noreturn void __real_##name(void *buffer, int value); \
  WRAPPER void __wrap_##name(void *buffer, int value) { \
    Tau_hook_longjmp(buffer);                           \
    __real_##name(buffer, value);                       \
  }

LONG_JUMP(longjmp)
LONG_JUMP(_longjmp)
LONG_JUMP(siglongjmp)
LONG_JUMP(__longjmp_chk)

/* Only a context from makecontext has a stack. The runtime ignores one that does not fit. */
static void go_to(const ucontext_t *context) {
  uintptr_t bottom = (uintptr_t)context->uc_stack.ss_sp;
#ifdef __x86_64__
  uintptr_t stack_pointer = context->uc_mcontext.gregs[REG_RSP];
#else
  uintptr_t stack_pointer = context->uc_mcontext.sp;
#endif
  Tau_hook_jump(stack_pointer, bottom, bottom + context->uc_stack.ss_size);
}

int __real_setcontext(const ucontext_t *to);
WRAPPER int __wrap_setcontext(const ucontext_t *to) {
  if (to) go_to(to);
  return __real_setcontext(to);
}

/* A coroutine that returns comes back through libc alone. */
int __real_swapcontext(ucontext_t *from, const ucontext_t *to);
WRAPPER int __wrap_swapcontext(ucontext_t *from, const ucontext_t *to) {
  if (to) go_to(to);
  int result = __real_swapcontext(from, to);
  Tau_hook_jump(CALLERS_STACK, 0, 0);
  return result;
}

/* A program in C lacks it, and never calls it. */
__attribute__((weak)) void *__real___cxa_begin_catch(void *exception);
WRAPPER void *__wrap___cxa_begin_catch(void *exception) {
  Tau_hook_jump(CALLERS_STACK, 0, 0);
  return __real___cxa_begin_catch(exception);
}
