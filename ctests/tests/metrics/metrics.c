#include "case.h"
#include "faults.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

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

CASE(instructions) {
  TAU_START("loop");
  for (volatile long turn = 0; turn < 10000000; turn++) continue;
  TAU_STOP("loop");
}

/* The kernel takes these faults, as it copies. */
static void fault_in_kernel(long pages) {
  long bytes = pages * sysconf(_SC_PAGESIZE);
  int zeros = open("/dev/zero", O_RDONLY);
  CHECK(read(zeros, fresh_pages(pages), bytes) == bytes && close(zeros) == 0);
}

static void *fault_in_kernel_and_stay(void *unused) {
  TAU_START("stays");
  fault_in_kernel(3000);
  pthread_barrier_wait(&faulted);
  for (;;) pause();
  return unused;
}

CASE(in_kernel) {
  TAU_START("read");
  fault_in_kernel(16384);
  TAU_STOP("read");
  pthread_barrier_init(&faulted, NULL, 2);
  start_thread(fault_in_kernel_and_stay, NULL);
  pthread_barrier_wait(&faulted);
}

/* Prints the major faults that the kernel took to write out a mapped file that was not in memory. */
CASE(major_in_kernel) {
  enum { BYTES = 1 << 20 };
  static char content[BYTES];
  int cold = open("cold", O_RDWR | O_CREAT, 0600), copy = open("copy", O_WRONLY | O_CREAT, 0600);
  CHECK(write(cold, content, BYTES) == BYTES && fsync(cold) == 0);
  CHECK(posix_fadvise(cold, 0, 0, POSIX_FADV_DONTNEED) == 0);
  char *mapped = mmap(NULL, BYTES, PROT_READ, MAP_SHARED, cold, 0);
  CHECK(madvise(mapped, BYTES, MADV_RANDOM) == 0);
  struct rusage before, after;
  call("write");
  TAU_START("write");
  getrusage(RUSAGE_THREAD, &before);
  CHECK(write(copy, mapped, BYTES) == BYTES);
  getrusage(RUSAGE_THREAD, &after);
  TAU_STOP("write");
  CHECK(unlink("cold") == 0 && unlink("copy") == 0);
  printf("%ld", after.ru_majflt - before.ru_majflt);
}

static void *vanish(void *unused) {
  TAU_START("worker");
  fault(1000);
  syscall(SYS_exit, 0);
  return unused;
}

/* The thread ends without its destructors, and takes its counts with it. */
CASE(vanished_thread) {
  call("main");
  join_thread(start_thread(vanish, NULL));
  usleep(100000);
}

/* Such a child shares the thread's recorder, but has counts and a clock of its own. */
CASE(probes_after_vfork) {
  TAU_START("main");
  fault(5000);
  TAU_START("spawn");
  call("before exec");
  pid_t child = vfork();
  if (child == 0) {
    call("before exec");
    _exit(0);
  }
  expect_clean_exit(child);
  TAU_STOP("spawn");
  TAU_STOP("main");
}
