/* Arguments and results of every kind go through the hooks. `check` returns how many came out wrong. */
#include <complex.h>
#include <immintrin.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noipa))
#define UNMEASURED __attribute__((no_instrument_function))
#define EIGHT(type) type a, type b, type c, type d, type e, type f, type g, type h

APART static long integers(EIGHT(long)) { return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h; }
APART static long passed_on(EIGHT(long)) { return integers(b, a, c, d, e, f, h, g); }
APART static long double extended(long double x) { return x * 3; }
APART static long double complex two_extended(long double x) { return x + 2 * x * I; }
APART static __int128 two_words(long x) { return (__int128)x << 64 | 5; }
APART static double complex two_doubles(double x) { return x + 3 * x * I; }
APART __attribute__((ms_abi)) static double microsofts(double x, long y) { return x + y; }

APART static double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count-- > 0) sum += va_arg(list, double);
  va_end(list);
  return sum;
}
APART static double to_variadic(double x) { return variadic(3, x, 2.0, 4.0); }

APART static long with_static_chain(long outer) {
  APART long nested(long inner) { return outer - inner; }
  return nested(1) + nested(2);
}

#define VECTORS(name, type, instructions)                                                            \
  APART __attribute__((target(instructions))) static type name(EIGHT(type)) {                        \
    return a + b + c + d + e + f + g + h;                                                            \
  }                                                                                                  \
  APART __attribute__((target(instructions))) static type name##_passed_on(EIGHT(type)) {            \
    return name(b, a, c, d, e, f, g, h);                                                             \
  }                                                                                                  \
  UNMEASURED __attribute__((target(instructions))) static int name##_are_wrong(double x) {           \
    type one, lanes = {0};                                                                           \
    for (unsigned lane = 0; lane < sizeof one / 8; lane++) lanes[lane] = x + lane;                   \
    one = name##_passed_on(lanes, lanes * 2, lanes * 3, lanes * 4, lanes * 5, lanes * 6, lanes * 7, lanes * 8); \
    lanes *= 36;                                                                                     \
    return memcmp(&one, &lanes, sizeof one) != 0;                                                    \
  }
VECTORS(avx, __m256d, "avx")
VECTORS(avx512, __m512d, "avx512f")

/* The compiler may keep a value in any register that a function it has seen does not use. */
#define SCRATCH "rax, rcx, rdx, rsi, r8, r9, r10, r11"
#define FLOATS "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
int changes_a_register(long value);
__asm__(".pushsection .text\n"
        ".type idle, @function\n"
        "idle: call __tau_entry; call __return__; ret\n"
        ".size idle, . - idle\n"
        ".type jumping, @function\n"
        "jumping: call __tau_entry; call __return__; jmp idle\n"
        ".size jumping, . - jumping\n"
        "changes_a_register:\n"
        "push %rdi\n"
        ".irp register, " SCRATCH "; mov %rdi, %\\register; .endr\n"
        ".irp number, " FLOATS "; movq %rdi, %xmm\\number; .endr\n"
        "call idle; call jumping\n"
        ".irp register, rdi, " SCRATCH "; cmp (%rsp), %\\register; jne 1f; .endr\n"
        ".irp number, " FLOATS "; movq %xmm\\number, %rax; cmp %rax, %rdi; jne 1f; .endr\n"
        "1: setne %al; movzbl %al, %eax; pop %rdi; ret\n"
        ".popsection");

UNMEASURED static void *rounds(void *wrong) {
  for (long i = 0; i < 300; i++) {
    *(int *)wrong += (__builtin_cpu_supports("avx512f") && avx512_are_wrong(i)) +
                     (__builtin_cpu_supports("avx") && avx_are_wrong(i)) +
                     (passed_on(i, 2, 3, 4, 5, 6, 7, 8) != 2 * i + 200) + (extended(i + 0.25L) != 3 * i + 0.75L) +
                     (two_extended(i) != i + 2.0L * i * I) + (two_words(i) != ((__int128)i << 64 | 5)) +
                     (two_doubles(i) != i + 3.0 * i * I) + (microsofts(0.5, i) != i + 0.5) +
                     (to_variadic(i) != i + 6) + (with_static_chain(i) != 2 * i - 3) + changes_a_register(~i);
  }
  return NULL;
}

/* A new thread's first hook has the most to do. */
UNMEASURED int check(void) {
  int wrong = 0;
  pthread_t thread;
  rounds(&wrong);
  return pthread_create(&thread, NULL, rounds, &wrong) || pthread_join(thread, NULL) ? -1 : wrong;
}

UNMEASURED int main(void) { return check(); }
