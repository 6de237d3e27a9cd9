/* What the programs that die have in common. Include it first. */
#ifndef DYING_H
#define DYING_H

#include "case.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static int *volatile nowhere;

__attribute__((constructor)) static void leave_no_core(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_CORE, &limit) == 0);
  limit.rlim_cur = 0;
  CHECK(setrlimit(RLIMIT_CORE, &limit) == 0);
}

__attribute__((noinline, unused)) static void write_to_null(void) {
  *nowhere = 1; /* the fault */
}

/* Leaves three finished calls and two running timers. */
static inline void begin(void) {
  REPEAT(3) call("step");
  TAU_START("outer");
  TAU_START("inner");
}

static inline void wait_for_ever(void) {
  for (;;) pause();
}

static inline void await_file(const char *path) {
  while (access(path, F_OK) != 0) usleep(1000);
}

static inline void on_signal(int number, void (*handler)(int), struct sigaction *old) {
  struct sigaction action = {.sa_handler = handler};
  CHECK(sigaction(number, &action, old) == 0);
}

#endif
