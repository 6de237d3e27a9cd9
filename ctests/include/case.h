/* Lets one test program hold many cases: `program NAME` runs the body of CASE(NAME).
 * Include it first. It supplies main. */
#ifndef CASE_H
#define CASE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <TAU.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct test_case {
  const char *name;
  void (*run)(void);
};

#define CASE(name)                                                                          \
  static void case_##name(void);                                                            \
  static const struct test_case entry_##name = {#name, case_##name};                        \
  __attribute__((used, section("test_cases"))) static const struct test_case *link_##name = \
      &entry_##name;                                                                        \
  static void case_##name(void)

#define CHECK(condition)                                                           \
  do {                                                                             \
    if (!(condition)) {                                                            \
      fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, __LINE__, #condition); \
      _exit(99);                                                                   \
    }                                                                              \
  } while (0)

#define REPEAT(times) for (long repeat = 0; repeat < (times); repeat++)

/* The command line from the case's name on. */
static int case_argc;
static char **case_argv;

static inline double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static inline void spin_us(double microseconds) {
  double end = now_us() + microseconds;
  while (now_us() < end) continue;
}

/* What the kernel needs to deliver a signal. */
static inline size_t least_signal_stack(void) {
#ifdef _SC_MINSIGSTKSZ
  return sysconf(_SC_MINSIGSTKSZ);
#else
  size_t told = getauxval(51 /* AT_MINSIGSTKSZ */);
  return told > MINSIGSTKSZ ? told : MINSIGSTKSZ;
#endif
}

/* One call of a timer. */
static inline void call(const char *name) {
  (void)name;
  TAU_START(name);
  TAU_STOP(name);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static inline void join_thread(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }

static inline void expect_clean_exit(pid_t child) {
  int status;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

extern const struct test_case *__start_test_cases[], *__stop_test_cases[];

int main(int argc, char **argv) {
  CHECK(argc > 1);
  case_argc = argc - 1;
  case_argv = argv + 1;
  for (const struct test_case **entry = __start_test_cases; entry < __stop_test_cases; entry++) {
    if (strcmp((*entry)->name, argv[1]) == 0) {
      (*entry)->run();
      return 0;
    }
  }
  fprintf(stderr, "no case named %s\n", argv[1]);
  return 98;
}

#endif
