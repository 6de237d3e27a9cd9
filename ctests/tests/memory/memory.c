#include "case.h"

#include <signal.h>
#include <sys/resource.h>

enum { MIB = 1 << 20 };

/* The blocks are never touched, so they take address space but no memory. */
CASE(large_heap) {
  TAU_TRACK_MEMORY_HERE();
  REPEAT(20) {
    void *volatile block = malloc(256 * MIB);
    CHECK(block);
  }
  TAU_TRACK_MEMORY_HERE();
}

CASE(headroom) {
  struct rlimit limit = {1024 * MIB, 1024 * MIB};
  TAU_START("limited");
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  TAU_TRACK_MEMORY_HEADROOM_HERE();
  void *volatile block = malloc(768 * MIB);
  CHECK(block);
  TAU_TRACK_MEMORY_HEADROOM_HERE();
  TAU_STOP("limited");
}

CASE(switched_off) {
  TAU_DISABLE_TRACKING_MEMORY();
  TAU_DISABLE_TRACKING_MEMORY_HEADROOM();
  TAU_TRACK_MEMORY_HERE();
  TAU_TRACK_MEMORY_HEADROOM_HERE();
  TAU_ENABLE_TRACKING_MEMORY();
  TAU_ENABLE_TRACKING_MEMORY_HEADROOM();
  TAU_TRACK_MEMORY_HERE();
  TAU_TRACK_MEMORY_HEADROOM_HERE();
}

CASE(periodic) {
  sigset_t user;
  call("work");
  if (case_argc > 1) TAU_SET_INTERRUPT_INTERVAL(1);
  TAU_TRACK_MEMORY();
  TAU_TRACK_MEMORY_HEADROOM();

  /* The tracker's thread must not take a signal that the program has blocked in order to wait for it. */
  sigemptyset(&user);
  sigaddset(&user, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &user, NULL);
  kill(getpid(), SIGUSR2);

  CHECK(usleep(1600000) == 0);
  CHECK(alarm(0) == 0);
}

CASE(footprint) {
  call("work");
  volatile char *block = malloc(64 * MIB);
  CHECK(block);
  for (int offset = 0; offset < 64 * MIB; offset += 4096) block[offset] = 1;
  usleep(300000);
}

static void *leave(void *unused) { exit(unused != NULL); }

CASE(footprint_and_exit_on_a_thread) {
  case_footprint();
  join_thread(start_thread(leave, NULL));
}
