/* Threads that the sampler knows before their first probe. */
#include "case.h"

#include <semaphore.h>
#include <sys/syscall.h>

#include "burn.h"

/* With a period of 0.1 s, one look finds it, the next sees it run, and the third sees it asleep. */
static void *probe_between_sleeps(void *unused) {
  sigset_t all;
  CHECK(sigfillset(&all) == 0 && pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
  usleep(110000);
  spin_us(80000);
  call("late");
  usleep(130000);
  return unused;
}

CASE(between_sleeps) {
  call("start");
  join_thread(start_thread(probe_between_sleeps, NULL));
}

static __thread int is_arriving;
static sem_t has_arrived, may_go_on;

/* A thread's first probe asks for its signal stack, before it turns to the sampler. */
int sigaltstack(const stack_t *new, stack_t *old) {
  if (is_arriving) {
    is_arriving = 0;
    CHECK(sem_post(&has_arrived) == 0);
    while (sem_wait(&may_go_on) != 0) continue;
  }
  return syscall(SYS_sigaltstack, new, old);
}

static void *probe_after_samples(void *unused) {
  burn(200);
  is_arriving = 1;
  call("late");
  return unused;
}

CASE(during_a_dump) {
  CHECK(sem_init(&has_arrived, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
  call("start");
  pthread_t thread = start_thread(probe_after_samples, NULL);
  while (sem_wait(&has_arrived) != 0) continue;
  TAU_DB_DUMP_PREFIX("dump");
  CHECK(sem_post(&may_go_on) == 0);
  join_thread(thread);
}
