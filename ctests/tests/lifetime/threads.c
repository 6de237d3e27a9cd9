#include "case.h"

#include <semaphore.h>

static sem_t ready;

static void *short_lived(void *calls) {
  REPEAT((long)calls) call("task");
  return NULL;
}

CASE(many_threads) {
  call("first");
  REPEAT(300) join_thread(start_thread(short_lived, (void *)(repeat + 1)));
}

static void *unfinished(void *unused) {
  TAU_START("unfinished");
  return unused;
}

CASE(ends_early) {
  call("first");
  join_thread(start_thread(unfinished, NULL));
  TAU_START("afterwards");
  usleep(20000);
  TAU_STOP("afterwards");
}

static void *endless(void *unused) {
  TAU_START("endless");
  call("spin");
  sem_post(&ready);
  for (;;) call("spin");
  return unused;
}

CASE(alive_at_exit) {
  call("first");
  sem_init(&ready, 0, 0);
  REPEAT(2) start_thread(endless, NULL);
  REPEAT(2) sem_wait(&ready);
}

static void *idle_among_many_timers(void *unused) {
  char name[16];
  REPEAT(500) snprintf(name, sizeof name, "timer %ld", repeat), call(name);
  sem_post(&ready);
  for (;;) pause();
  return unused;
}

CASE(many_alive_at_exit) {
  call("first");
  sem_init(&ready, 0, 0);
  REPEAT(100) start_thread(idle_among_many_timers, NULL);
  REPEAT(100) sem_wait(&ready);
}

static void *outlive_main(void *main_thread) {
  join_thread(*(pthread_t *)main_thread);
  call("last");
  return NULL;
}

CASE(main_leaves_first) {
  static pthread_t self;
  self = pthread_self();
  call("first");
  start_thread(outlive_main, &self);
  pthread_exit(NULL);
}

static void clean_up(void *unused) {
  (void)unused;
  call("clean up");
}

static void *with_key(void *unused) {
  pthread_key_t key;
  call("task");
  CHECK(pthread_key_create(&key, clean_up) == 0 && pthread_setspecific(key, "set") == 0);
  return unused;
}

CASE(key_destructor) {
  call("first");
  join_thread(start_thread(with_key, NULL));
}

static void stop_named(void *name) { TAU_STOP(name); }

static void *timed_to_the_end(void *unused) {
  pthread_key_t key;
  TAU_START("life");
  CHECK(pthread_key_create(&key, stop_named) == 0 && pthread_setspecific(key, "life") == 0);
  return unused;
}

CASE(stop_in_key_destructor) { join_thread(start_thread(timed_to_the_end, NULL)); }

CASE(main_only_prepares) {
  if (case_argc > 1) Tau_get_userevent("for later");
  else Tau_get_profiler("for later", "", TAU_USER, "TAU_USER");
  join_thread(start_thread(short_lived, (void *)1));
  call("main");
}

static void last_words(void) { call("handler"); }

CASE(quick) {
  TAU_START("running");
  at_quick_exit(last_words);
  quick_exit(0);
}

CASE(plain_fork) {
  TAU_START("across");
  call("parent");
  REPEAT(2) {
    pid_t child = fork();
    if (child == 0) {
      if (repeat == 1) {
        call("child");
        printf("%d", getpid());
      }
      exit(0);
    }
    expect_clean_exit(child);
  }
  TAU_STOP("across");
}

CASE(registered_fork) {
  TAU_START("across");
  call("parent");
  TAU_EVENT(Tau_get_userevent("inherited"), 1);
  REPEAT(2) {
    pid_t child = fork();
    if (child == 0) {
      TAU_REGISTER_FORK(10 + repeat, repeat ? TAU_INCLUDE_PARENT_DATA : TAU_EXCLUDE_PARENT_DATA);
      call("child");
      exit(0);
    }
    expect_clean_exit(child);
  }
  TAU_STOP("across");
}

/* Keeps the library's locks busy. */
static void *registering(void *unused) {
  for (;;) {
    Tau_get_profiler("busy", "", TAU_USER, "TAU_USER");
    Tau_get_userevent("busy");
    TAU_METADATA("busy", "yes");
  }
  return unused;
}

static void *forking(void *unused) {
  call("forker");
  REPEAT(20) {
    pid_t child = fork();
    if (child == 0) {
      call("child");
      TAU_EVENT(Tau_get_userevent("born"), 1);
      TAU_METADATA("role", "child");
      exit(0);
    }
    expect_clean_exit(child);
  }
  return unused;
}

CASE(fork_with_threads) {
  call("first");
  start_thread(registering, NULL);
  join_thread(start_thread(forking, NULL));
}
