#include "case.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Causes one page fault for each page. */
static void fault(long pages) {
  long size = sysconf(_SC_PAGESIZE);
  volatile char *block = mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(block != MAP_FAILED);
  madvise((void *)block, pages * size, MADV_NOHUGEPAGE);
  for (long page = 0; page < pages; page++) block[page * size] = 1;
  munmap((void *)block, pages * size);
}

static void burn_cpu_us(double microseconds) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  while ((now.tv_sec - start.tv_sec) * 1e6 + (now.tv_nsec - start.tv_nsec) / 1e3 < microseconds);
}

CASE(nested_faults) {
  TAU_START("outer");
  fault(3000);
  REPEAT(2) {
    TAU_START("inner");
    TAU_PROFILE_PARAM1L(repeat, "round");
    fault(1000 * (repeat + 1));
    TAU_STOP("inner");
  }
  TAU_DB_DUMP();
  fault(2000);
  TAU_STOP("outer");
}

CASE(clocks) {
  TAU_START("sleep");
  REPEAT(20) usleep(5000);
  TAU_STOP("sleep");
  TAU_START("burn");
  burn_cpu_us(30000);
  call("leaf");
  TAU_STOP("burn");
}

static pthread_barrier_t faulted;

static void *fault_and_end(void *unused) {
  TAU_START("worker");
  fault(2000);
  TAU_STOP("worker");
  return unused;
}

static void *fault_and_stay(void *unused) {
  TAU_START("worker");
  fault(4000);
  pthread_barrier_wait(&faulted);
  for (;;) pause();
  return unused;
}

CASE(threads) {
  TAU_START("main");
  pthread_barrier_init(&faulted, NULL, 2);
  join_thread(start_thread(fault_and_end, NULL));
  start_thread(fault_and_stay, NULL);
  pthread_barrier_wait(&faulted);
  TAU_STOP("main");
}

CASE(many_threads) {
  struct rlimit few = {40, 40};
  CHECK(setrlimit(RLIMIT_NOFILE, &few) == 0);
  call("main");
  REPEAT(60) join_thread(start_thread(fault_and_end, NULL));
}

CASE(forks) {
  TAU_START("main");
  fault(5000);
  for (int node = 1; node <= 2; node++) {
    pid_t child = fork();
    if (child == 0) {
      fault(1000);
      TAU_REGISTER_FORK(node, node == 1 ? TAU_EXCLUDE_PARENT_DATA : TAU_INCLUDE_PARENT_DATA);
      fault(2000);
      exit(0);
    }
    expect_clean_exit(child);
  }
  TAU_STOP("main");
}

CASE(purge) {
  TAU_START("main");
  fault(5000);
  TAU_DB_PURGE();
  fault(1000);
  TAU_STOP("main");
}

CASE(throttled) {
  TAU_START("main");
  fault(4000);
  REPEAT(5000) {
    TAU_START("tiny");
    fault(1);
    TAU_STOP("tiny");
  }
  TAU_STOP("main");
}

CASE(queries) {
  void *timer;
  TAU_PROFILER_CREATE(timer, "work", "", TAU_USER);
  TAU_PROFILER_START(timer);
  call("leaf");
  TAU_PROFILER_STOP(timer);
  double inclusive[25], exclusive[25], **each_exclusive, **each_inclusive;
  const char **counters, *wanted[] = {"work"};
  int count, *calls, *children;
  TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, inclusive);
  TAU_PROFILER_GET_EXCLUSIVE_VALUES(timer, exclusive);
  TAU_GET_FUNC_VALS(wanted, 1, each_exclusive, each_inclusive, calls, children, counters, count);
  printf("%d %s %s: %g %g, %g %g\n", count, counters[0], counters[1], inclusive[1], exclusive[1],
         each_inclusive[0][1], each_exclusive[0][1]);
  TAU_PROFILE_SNAPSHOT("now");
}

CASE(no_descriptors_left) {
  call("main");
  struct rlimit few = {32, 32};
  CHECK(setrlimit(RLIMIT_NOFILE, &few) == 0);
  int last = -1;
  for (int next; (next = open("/dev/null", O_RDONLY)) >= 0;) last = next;
  CHECK(errno == EMFILE);
  join_thread(start_thread(fault_and_end, NULL));
  REPEAT(4) close(last - repeat);
}

CASE(descriptors_closed) {
  call("before");
  for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
  int ends[2];
  char byte = 0;
  CHECK(pipe(ends) == 0 && write(ends[1], "x", 1) == 1);
  call("after");
  CHECK(fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && read(ends[0], &byte, 1) == 1 && byte == 'x');
}

CASE(instructions) {
  TAU_START("loop");
  for (volatile long turn = 0; turn < 10000000; turn++) continue;
  TAU_STOP("loop");
}

CASE(closed_stdin) {
  close(STDIN_FILENO);
  TAU_START("work");
  CHECK(open("/dev/null", O_RDONLY) == STDIN_FILENO);
  fault(1000);
  TAU_STOP("work");
}
