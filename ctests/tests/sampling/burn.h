/* Work whose CPU time is known, however busy the machine is. */
#include <time.h>

#define APART __attribute__((noinline))

static inline double thread_cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void burn(double milliseconds) {
  for (double end = thread_cpu_ms() + milliseconds; thread_cpu_ms() < end;)
    for (volatile int turn = 0; turn < 50000; turn++) continue; /* the hot line */
}
