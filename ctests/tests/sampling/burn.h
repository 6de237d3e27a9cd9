/* Work whose CPU time is known, however busy the machine is. */
#include <time.h>

#define APART __attribute__((noinline))

static inline __attribute__((no_instrument_function)) double thread_cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* It reads the clock seldom: on a shared core each reading lets the kernel switch between its ticks,
 * and only a tick can bring a sample. */
static inline __attribute__((always_inline, no_instrument_function)) void burn(double milliseconds) {
  for (double end = thread_cpu_ms() + milliseconds; milliseconds > 0; milliseconds = end - thread_cpu_ms()) {
    long turns = 10000 + milliseconds * 100000;
    for (volatile long turn = 0; turn < turns; turn++) continue; /* the hot line */
  }
}
