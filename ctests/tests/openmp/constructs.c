/* constructs CASE: each prints what it has computed. A comment names each line that a test looks for. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../sampling/burn.h"

#define SLEEP(milliseconds) usleep((milliseconds) * 1000)

APART static void sweep(void) {
#pragma omp parallel num_threads(4) /* sweep */
  SLEEP(omp_get_thread_num() == 3 ? 80 : 10);
}

/* The helpers are idle for long after each region, and after the last. */
static void uneven(void) {
  for (int i = 0; i < 3; i++) {
    sweep();
    SLEEP(150);
  }
}

static omp_lock_t lock;
static omp_nest_lock_t nest_lock;
static long total;

APART static void in_turn(void) {
#pragma omp critical /* critical */
  SLEEP(80);
}

static void waits(void) {
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest_lock);
#pragma omp parallel num_threads(2) /* waits */
  {
    if (omp_get_thread_num() == 0) SLEEP(100);
#pragma omp barrier /* barrier */
    in_turn();
#pragma omp for schedule(dynamic) ordered
    for (int i = 0; i < 10; i++) {
#pragma omp ordered
      total = total * 3 + i;
    }
    omp_set_lock(&lock); /* lock */
    SLEEP(80);
    if (omp_test_lock(&lock)) abort();
    omp_unset_lock(&lock);
    for (int i = 0; i < 2; i++) omp_set_nest_lock(&nest_lock);
    for (int i = 0; i < 2; i++) omp_unset_nest_lock(&nest_lock);
  }
}

APART static void split(int depth) {
  if (depth == 0) {
#pragma omp atomic
    total++;
    return;
  }
  for (int half = 0; half < 2; half++) {
#pragma omp task /* task */
    {
      split(depth - 1);
      __asm__ volatile("");
    }
  }
#pragma omp taskwait /* taskwait */
}

static void tasks(void) {
#pragma omp parallel num_threads(3)
#pragma omp single
  split(8);
}

/* They run at the barrier that closes the region. */
static void late_tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp master
  for (int i = 0; i < 8; i++) {
#pragma omp task
    SLEEP(25);
  }
  SLEEP(200);
}

static void reductions(void) {
  long sum = 0, looped = 0, flag = 0;
#pragma omp parallel num_threads(3) reduction(task, + : sum)
  for (int i = 1; i <= 10; i++) {
#pragma omp task in_reduction(+ : sum) untied
    {
      sum += i;
#pragma omp taskyield
      sum += i;
    }
  }
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp taskloop reduction(+ : looped) num_tasks(7)
    for (long i = 0; i < 1000; i++) looped += i;
    omp_event_handle_t event;
#pragma omp task detach(event) shared(flag)
    flag = 1;
    omp_fulfill_event(event);
  }
#pragma omp parallel for num_threads(2) schedule(guided, 3) reduction(+ : total)
  for (int i = 5; i < 500; i += 7) total += i;
#pragma omp teams distribute parallel for num_teams(2) reduction(+ : total)
  for (int i = 0; i < 1000; i++) total++;
  total += sum + looped + flag;
}

static void cancelled(void) {
  for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(3)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == 1)
#pragma omp barrier
#pragma omp atomic
      total++;
    }
  }
}

static void nested(void) {
  omp_set_max_active_levels(2);
  for (int i = 0; i < 200; i++) {
#pragma omp parallel num_threads(2) /* outer */
    {
#pragma omp parallel num_threads(2) /* inner */
#pragma omp atomic
      total++;
      __asm__ volatile("");
    }
  }
}

/* One helper sits out more regions than are remembered. */
static void shrinking(void) {
#pragma omp parallel num_threads(3) /* large */
  if (omp_get_thread_num() == 0) SLEEP(50);
  for (int i = 0; i < 600; i++) {
#pragma omp parallel num_threads(2)
#pragma omp atomic
    total++;
    if (i == 300) SLEEP(400);
  }
}

APART static void kernel(void) { burn(150); }
APART static void solve(void) {
#pragma omp parallel num_threads(2)
  {
    kernel();
    __asm__ volatile("");
  }
  __asm__ volatile("");
}
APART static void from_left(void) {
  solve();
  total++;
}
APART static void from_right(void) {
  solve();
  total += 2;
}
APART static void paths(void) {
  from_left();
  from_right();
}

static void forked(void) {
  sweep();
  pid_t child = fork();
  if (child == 0) {
#pragma omp parallel num_threads(1)
    total++;
    exit(0);
  }
  int status;
  total = waitpid(child, &status, 0) == child ? status : -1;
}

static void *open_region(void *unused) {
  sweep();
  return unused;
}
static void two_openers(void) {
  pthread_t other;
  if (pthread_create(&other, NULL, open_region, NULL) == 0) pthread_join(other, open_region(NULL));
}

static void terminated(void) {
  sweep();
  raise(SIGTERM);
}

int main(int argc, char **argv) {
#define CASE(name) \
  if (argc == 2 && strcmp(argv[1], #name) == 0) name()
  CASE(uneven);
  CASE(waits);
  CASE(tasks);
  CASE(late_tasks);
  CASE(reductions);
  CASE(cancelled);
  CASE(nested);
  CASE(shrinking);
  CASE(paths);
  CASE(forked);
  CASE(two_openers);
  CASE(terminated);
  printf("%ld\n", total);
}
