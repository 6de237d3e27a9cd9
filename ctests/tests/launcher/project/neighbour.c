/* Another library that stands in for libc, and uses its functions before our constructor runs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void early(void) {
  struct sigaction old;
  if (sigaction(SIGTERM, NULL, &old) != 0 || !getenv("HOME")) abort();
}

sighandler_t signal(int number, sighandler_t handler) {
  sighandler_t (*next)(int, sighandler_t) = dlsym(RTLD_NEXT, "signal");
  puts("neighbour's signal");
  return next(number, handler);
}

char *getenv(const char *name) {
  puts("neighbour's getenv");
  return secure_getenv(name);
}
