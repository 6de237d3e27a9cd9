/* Forks while another thread has the loader's lock, and runs a package's region in the child. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t has_lock, may_leave;

static int stay(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size, (void)unused;
  sem_post(&has_lock);
  while (sem_wait(&may_leave) != 0) continue;
  return 1;
}

/* The package's constructor opens a region, whose team a child could not use. */
static void *load(void *path) { return dlsym(dlopen(path, RTLD_NOW), "too_early"); }

static void *hold_lock(void *unused) {
  dl_iterate_phdr(stay, NULL);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  void *too_early;
  int status;
  sem_init(&has_lock, 0, 0), sem_init(&may_leave, 0, 0);
  pthread_create(&thread, NULL, load, argv[argc - 1]);
  pthread_join(thread, &too_early);
  pthread_create(&thread, NULL, hold_lock, NULL);
  while (sem_wait(&has_lock) != 0) continue;
  if (fork() == 0) alarm(30), _exit(((int (*)(void))too_early)());
  sem_post(&may_leave);
  pthread_join(thread, NULL);
  return wait(&status) < 0 || status != 0;
}
