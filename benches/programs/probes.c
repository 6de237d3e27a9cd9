/* probes CASE: prints the nanoseconds that one start/stop pair, or one event, takes. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe_api.h"
#include "rounds.h"

enum { TOTAL = ROUNDS * PER_ROUND, WIDTH = 1000 };
#define EACH_PROBE(i) for (int i = 0; i < PER_ROUND; i++)

static Timer leaf, branch, kernels[WIDTH];

/* A library that drops calls would look fast. */
static double counted(void (*round)(void), Timer timer, long expected) {
  double cost = best_of_rounds(round);
  if (calls_of(timer) != expected) {
    fprintf(stderr, "%ld calls were counted, not %ld\n", calls_of(timer), expected);
    exit(1);
  }
  return cost;
}

static uint64_t ticks(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  uint64_t count;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
#endif
}

static void two_clock_reads(void) {
  static _Thread_local volatile uint64_t total;
  EACH_PROBE(i) {
    uint64_t start = ticks();
    total += ticks() - start;
  }
}

static void by_handle(void) {
  EACH_PROBE(i) {
    START(leaf);
    STOP(leaf);
  }
}

static void by_name(void) {
  EACH_PROBE(i) {
    START_NAMED("update_density");
    STOP_NAMED("update_density");
  }
}

static void nested(void) {
  for (int i = 0; i < PER_ROUND; i += 2) {
    START(branch);
    START(leaf);
    STOP(leaf);
    STOP(branch);
  }
}

static void wide(void) {
  EACH_PROBE(i) {
    START(kernels[i % WIDTH]);
    STOP(kernels[i % WIDTH]);
  }
}

/* Only this case makes the timers: they would crowd GPTL's hash table in the others. */
static double many_timers_in_turn(void) {
  static char names[WIDTH][16];
  for (int i = 0; i < WIDTH; i++) {
    snprintf(names[i], sizeof names[i], "kernel %d", i);
    kernels[i] = new_timer(names[i]);
  }
  return counted(wide, kernels[WIDTH - 1], TOTAL / WIDTH);
}

static void *thread_cost(void *cost) {
  ENTER_THREAD();
  *(double *)cost = counted(by_handle, leaf, TOTAL);
  return NULL;
}

static void *thread_floor(void *cost) {
  *(double *)cost = best_of_rounds(two_clock_reads);
  return NULL;
}

static double slower_of_two_threads(void *(*body)(void *)) {
  double costs[2];
#ifdef USE_GPTL /* GPTL tells threads apart by their OpenMP numbers. */
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; i++) body(&costs[i]);
#else
  pthread_t threads[2];
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, body, &costs[i]) != 0) exit(1);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
#endif
  return costs[costs[1] > costs[0]];
}

#ifndef USE_GPTL
static void events(void) {
  TAU_REGISTER_EVENT(size, "size");
  EACH_PROBE(i) { TAU_EVENT(size, i % 1024); }
}

static void context_events(void) {
  TAU_REGISTER_CONTEXT_EVENT(size, "size");
  EACH_PROBE(i) { TAU_CONTEXT_EVENT(size, i % 1024); }
}
#endif

static double measure(const char *name) {
#define IS(text) (strcmp(name, text) == 0)
  if (IS("floor")) return best_of_rounds(two_clock_reads);
  if (IS("handle")) return counted(by_handle, leaf, TOTAL);
  if (IS("uncounted")) return best_of_rounds(by_handle);
  if (IS("name")) return counted(by_name, new_timer("update_density"), TOTAL);
  if (IS("nested")) return counted(nested, leaf, TOTAL / 2);
  if (IS("wide")) return many_timers_in_turn();
  if (IS("two_threads")) return slower_of_two_threads(thread_cost);
  if (IS("two_floors")) return slower_of_two_threads(thread_floor);
#ifndef USE_GPTL
  if (IS("event")) return best_of_rounds(events);
  if (IS("context_event")) return best_of_rounds(context_events);
#endif
  if (IS("disabled")) {
    DISABLE();
    return best_of_rounds(by_handle);
  }
  fprintf(stderr, "no case named %s\n", name);
  exit(2);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  set_up();
  leaf = new_timer("leaf");
  branch = new_timer("branch");
  START_NAMED("main");
  printf("%f\n", measure(argv[1]));
  return 0;
}
