/* Forks while another thread holds libc's lock on the exit handlers. The child uses a library. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_calloc(size_t, size_t);
int Tau_dump(void);

static sem_t is_held, has_forked;
static __thread volatile int waits_in_calloc;

/* `atexit` calls it with the lock held, when its table is full. */
__attribute__((no_instrument_function)) void *calloc(size_t count, size_t size) {
  if (waits_in_calloc) {
    waits_in_calloc = 0;
    sem_post(&is_held);
    while (sem_wait(&has_forked) != 0) continue;
  }
  return __libc_calloc(count, size);
}

static void nothing(void) {}

static void *hold(void *unused) {
  for (waits_in_calloc = 1; waits_in_calloc;) atexit(nothing);
  return unused;
}

int main(void) {
  pthread_t thread;
  int status;
  void *library = dlopen("./a.so", RTLD_NOW), *again = dlopen("./a.so", RTLD_NOW);
  void (*run)(void) = (void (*)(void))dlsym(library, "run");
  sem_init(&is_held, 0, 0), sem_init(&has_forked, 0, 0);
  pthread_create(&thread, NULL, hold, NULL);
  while (sem_wait(&is_held) != 0) continue;
  if (fork() == 0) alarm(20), run(), Tau_dump(), _exit(dlclose(again));
  sem_post(&has_forked);
  pthread_join(thread, NULL);
  return wait(&status) < 0 || status != 0;
}
