/* Loads the library named by argv[1], and closes it while a thread that has used it lives on. With a
 * second argument, it only uses the library, in a namespace of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_barrier_t step;
static void (*start)(const char *), (*stop)(const char *);

static void *use(void *library) {
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  start = (void (*)(const char *))dlsym(library, "Tau_start");
  stop = (void (*)(const char *))dlsym(library, "Tau_stop");
  start("loaded");
  stop("loaded");
  return library;
}

static void *older_than_the_library(void *unused) {
  pthread_barrier_wait(&step);
  start("thread");
  stop("thread");
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (argc == 3) return !use(dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW));
  pthread_barrier_init(&step, NULL, 2);
  if (argc != 2 || pthread_create(&thread, NULL, older_than_the_library, NULL)) return 1;
  void *library = use(dlopen(argv[1], RTLD_NOW));
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  dlclose(library);
  pthread_barrier_wait(&step);
  pthread_join(thread, NULL);
  return dlclose(use(dlopen(argv[1], RTLD_NOW)));
}
