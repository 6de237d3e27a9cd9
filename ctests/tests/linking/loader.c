/* Loads the library named by argv[1], and closes it while a thread that has used it lives on. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_barrier_t step;
static void (*start)(const char *), (*stop)(const char *);

static void *load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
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
  pthread_barrier_init(&step, NULL, 2);
  if (argc != 2 || pthread_create(&thread, NULL, older_than_the_library, NULL)) return 1;
  void *library = load(argv[1]);
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  dlclose(library);
  pthread_barrier_wait(&step);
  pthread_join(thread, NULL);
  return dlclose(load(argv[1]));
}
