/* caller [LIBRARY]: calls `signal` and `getenv`, those of the library if one is named. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>

int main(int argc, char **argv) {
  void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT;
  sighandler_t (*set)(int, sighandler_t) = dlsym(library, "signal");
  char *(*get)(const char *) = dlsym(library, "getenv");
  return dlerror() || set(SIGTERM, SIG_IGN) != SIG_DFL || raise(SIGTERM) != 0 || !get("HOME");
}
