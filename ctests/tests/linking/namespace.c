/* namespace LIBRARY KEYS WAY_OUT: loads the library by dlmopen, once it has so many keys of its own.
 * The library's libc stands for the rest of that namespace. */
#define _GNU_SOURCE
#include <TAU.h>
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define INNER(function) ((__typeof__(&function))dlsym(library, #function))

static void *library;
static void (*start)(const char *), (*stop)(const char *);
static pthread_key_t keys[64], inner_key;
static int key_count;

static void call(const char *name, int microseconds) {
  start(name);
  usleep(microseconds);
  stop(name);
}

static void *hosts_thread(void *unused) {
  for (int key = 0; key < key_count; key++) pthread_setspecific(keys[key], &keys[key]);
  call("host's thread", 0);
  for (int key = 0; key < key_count; key++) assert(pthread_getspecific(keys[key]) == &keys[key]);
  return unused;
}

static void *inner_thread(void *unused) {
  call("inner thread", 0);
  assert(INNER(pthread_getspecific)(inner_key) == NULL);
  return unused;
}

static void *allocate_for_ever(void *unused) {
  void *(*allocate)(size_t) = INNER(malloc);
  void (*release)(void *) = INNER(free);
  for (;;) release(allocate(5000));
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_key_t deleted;
  assert(argc == 4);
  TAU_START("host");
  TAU_STOP("host");
  for (; key_count < atoi(argv[2]); key_count++) pthread_key_create(&keys[key_count], NULL);
  pthread_key_create(&deleted, NULL), pthread_key_delete(deleted);
  assert((library = dlmopen(LM_ID_NEWLM, argv[1], RTLD_NOW)));
  start = (void (*)(const char *))dlsym(library, "Tau_start");
  stop = (void (*)(const char *))dlsym(library, "Tau_stop");
  call("loaded", 0);

  /* We have kept no key but one. */
  assert(INNER(pthread_key_create)(&inner_key, NULL) == 0 && inner_key <= 1);
  pthread_create(&thread, NULL, hosts_thread, NULL), pthread_join(thread, NULL);
  INNER(pthread_create)(&thread, NULL, inner_thread, NULL), INNER(pthread_join)(thread, NULL);
  call("later", 20000);

  if (strcmp(argv[3], "fork") == 0) {
    pthread_create(&thread, NULL, allocate_for_ever, NULL);
    for (int round = 0; round < 20; round++) {
      if (fork() == 0) return call("child", 0), 0;
      assert(wait(NULL) > 0);
    }
  }
  if (strcmp(argv[3], "killed_child") == 0) {
    if (fork() == 0) call("child", 500000), raise(SIGKILL);
    assert(wait(NULL) > 0);
  }
  if (strcmp(argv[3], "inner_exit") == 0) INNER(exit)(3);
  if (strcmp(argv[3], "quick_exit") == 0) quick_exit(3);
  return 3;
}
