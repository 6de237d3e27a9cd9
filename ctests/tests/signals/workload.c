/* Usage: workload SIGNAL SEED. Threads allocate, probe, add names and dump until the signal comes,
 * at a moment and to a thread that the seed picks. */
#define _GNU_SOURCE
#include <TAU.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 3 };

static pthread_barrier_t ready;
static pid_t workers[WORKERS];

static void *work(void *index) {
  unsigned seed = (unsigned long)index;
  void *blocks[64] = {0};
  char name[32];
  workers[seed] = syscall(SYS_gettid);
  TAU_REGISTER_EVENT(bytes, "bytes");
  TAU_START("work");
  pthread_barrier_wait(&ready);
  for (;;) {
    int choice = rand_r(&seed);
    snprintf(name, sizeof name, "step %d", choice % 300);
    TAU_START(name);
    free(blocks[choice % 64]);
    blocks[choice % 64] = malloc(choice % 20000);
    TAU_EVENT(bytes, choice % 20000);
    if (choice % 16 == 0) TAU_METADATA("latest", name);
    if (choice % 20011 == 0) TAU_DB_DUMP();
    TAU_STOP(name);
  }
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  int number = atoi(argv[1]);
  pthread_t thread;
  srand(atoi(argv[2]));
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(number, SIG_DFL);
  TAU_START("main");
  pthread_barrier_init(&ready, NULL, WORKERS + 1);
  for (long index = 0; index < WORKERS; index++) pthread_create(&thread, NULL, work, (void *)index);
  pthread_barrier_wait(&ready);
  while (number == SIGKILL && access("profile.0.0.3", F_OK) != 0) usleep(200);

  /* A timer stops its thread at any instruction, and looks like a signal from outside. */
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
  event._sigev_un._tid = workers[rand() % WORKERS];
  struct itimerspec once = {.it_value.tv_nsec = 1 + rand() % 10000000};
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return 3;
  timer_settime(timer, 0, &once, NULL);
  for (;;) pause();
}
