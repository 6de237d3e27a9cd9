/* Loads the library named by argv[1], and closes it while a thread that has used it lives on. With a
 * second argument, it only uses the library, in a namespace of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void *keep_own_data(void *key) {
  pthread_setspecific(*(pthread_key_t *)key, key);
  start("thread");
  stop("thread");
  return pthread_getspecific(*(pthread_key_t *)key);
}

static int use_in_own_namespace(const char *path, const char *way_out) {
  pthread_key_t key;
  pthread_t thread;
  void *kept, *library = use(dlmopen(LM_ID_NEWLM, path, RTLD_NOW));
  pthread_key_create(&key, NULL);
  pthread_create(&thread, NULL, keep_own_data, &key);
  pthread_join(thread, &kept);
  start("later");
  usleep(20000);
  stop("later");
  if (strcmp(way_out, "inner_exit") == 0) ((void (*)(int))dlsym(library, "exit"))(kept != &key);
  return kept != &key;
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (argc == 3) return use_in_own_namespace(argv[1], argv[2]);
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
