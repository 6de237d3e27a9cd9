/* Cases for perf_event counters. Most run under mock_pmu.c. */
#include "case.h"
#include "faults.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

static int argument(int place) { return atoi(case_argv[place]); }

static void move_to(int processor) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(processor, &only);
  CHECK(sched_setaffinity(0, sizeof only, &only) == 0);
}

/* Finds the library's descriptors, which lie above the mock's, the oldest counter first. */
static int find_counters(int found[8]) {
  uint64_t ids[8], id;
  int count = 0;
  for (int descriptor = 0; descriptor < 2048; descriptor++) {
    int is_the_mocks = getenv("MOCK_RDPMC") && descriptor >= 100 && descriptor < 116;
    if (is_the_mocks || ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0) continue;
    CHECK(count < 8);
    int at = count++;
    for (; at > 0 && ids[at - 1] > id; at--) ids[at] = ids[at - 1], found[at] = found[at - 1];
    ids[at] = id, found[at] = descriptor;
  }
  return count;
}

static int open_counters(void) { return find_counters((int[8]){0}); }

static pthread_barrier_t ready;

static void start_and_await(void *(*body)(void *)) {
  pthread_barrier_init(&ready, NULL, 2);
  start_thread(body, NULL);
  pthread_barrier_wait(&ready);
}

static void *stay(void) {
  pthread_barrier_wait(&ready);
  for (;;) pause();
  return NULL;
}

static void *fault_and_end(void *unused) {
  timed_faults("worker", 2000);
  return unused;
}

static void *fault_and_stay(void *unused) {
  (void)unused;
  TAU_START("worker");
  fault(4000);
  return stay();
}

CASE(work) { timed_faults("work", 1000); }

CASE(threads) {
  timed_faults("work", 1000);
  join_thread(start_thread(fault_and_end, NULL));
  start_and_await(fault_and_stay);
}

/* The arguments of these are the processor that has the counters, and one that has not. */
CASE(never_counted) {
  move_to(argument(2));
  timed_faults("work", 1000);
}

static void *work_elsewhere(void *unused) {
  move_to(argument(2));
  return fault_and_stay(unused);
}

CASE(one_thread_never_counted) {
  move_to(argument(1));
  timed_faults("work", 1000);
  start_and_await(work_elsewhere);
}

CASE(partly_counted) {
  move_to(argument(1));
  TAU_START("work");
  fault(1000);
  burn_cpu_us(50000);
  move_to(argument(2));
  fault(1000);
  burn_cpu_us(150000);
  TAU_STOP("work");
}

CASE(migrates) {
  move_to(argument(1));
  TAU_START("work");
  REPEAT(10) move_to(argument(2 - repeat % 2));
  TAU_STOP("work");
}

CASE(counters_taken) {
  call("before");
  *(int *)dlsym(RTLD_DEFAULT, "mock_counters_are_taken") = 1;
  call("after");
}

/* The child runs no fork handler. */
CASE(bare_fork) {
  call("work");
  pid_t child = syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L);
  call("work");
  if (child == 0) _exit(0);
  expect_clean_exit(child);
}

/* Puts a pipe that holds one byte under a counter's number. */
static void replace(int descriptor) {
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], "x", 1) == 1);
  CHECK(dup2(ends[0], descriptor) == descriptor && close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void expect_untouched(int descriptor) {
  char byte = 0;
  CHECK(read(descriptor, &byte, 1) == 1 && byte == 'x');
}

static int counters[8], counter_count;

/* Each argument is the place of one of the thread's counters. */
static void *replace_some(void *unused) {
  TAU_START("work");
  counter_count = find_counters(counters);
  fault(1000);
  for (int place = 1; place < case_argc; place++) {
    CHECK(argument(place) < counter_count);
    replace(counters[argument(place)]);
  }
  fault(1000);
  TAU_STOP("work");
  return unused;
}

CASE(replaced_before_thread_end) {
  join_thread(start_thread(replace_some, NULL));
  for (int place = 1; place < case_argc; place++) expect_untouched(counters[argument(place)]);
  CHECK(open_counters() == 0);
}

CASE(replaced_before_fork) {
  replace_some(NULL);
  pid_t child = fork();
  if (child == 0) {
    for (int place = 1; place < case_argc; place++) expect_untouched(counters[argument(place)]);
    _exit(0);
  }
  expect_clean_exit(child);
}

/* Only the reading at exit can notice, and it comes after the main thread's. */
CASE(closed_under_a_waiting_thread) {
  timed_faults("work", 1000);
  start_and_await(fault_and_stay);
  CHECK(find_counters(counters) == 2 && close(counters[1]) == 0);
}

CASE(fork_beside_a_thread) {
  call("work");
  start_and_await(fault_and_stay);
  CHECK(open_counters() == 2);
  pid_t child = fork();
  if (child == 0) _exit(open_counters() != 1);
  expect_clean_exit(child);
}

CASE(low_numbers) {
  int next = open("/dev/null", O_RDONLY);
  CHECK(close(next) == 0 && close(STDIN_FILENO) == 0);
  TAU_START("work");
  CHECK(open("/dev/null", O_RDONLY) == STDIN_FILENO && open("/dev/null", O_RDONLY) == next);
  CHECK(open("/dev/null", O_RDONLY) == next + 1);
  fault(1000);
  TAU_STOP("work");
}

static void limit_descriptors(rlim_t most) { CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) == 0); }

CASE(many_threads) {
  limit_descriptors(40);
  call("main");
  REPEAT(60) join_thread(start_thread(fault_and_end, NULL));
}

/* With an argument, one number is free, but it is that of standard input. */
CASE(no_descriptors_left) {
  limit_descriptors(32);
  call("main");
  while (open("/dev/null", O_RDONLY) >= 0) continue;
  CHECK(errno == EMFILE);
  if (case_argc > 1) close(STDIN_FILENO);
  join_thread(start_thread(fault_and_end, NULL));
  if (case_argc > 1) CHECK(open("/dev/null", O_RDONLY) == STDIN_FILENO);
  REPEAT(4) close(10 + repeat);
}

static sigjmp_buf landing;
static volatile int jumps;

static void jump(int signal) { siglongjmp(landing, signal); }

static void *probe_and_jump(void *unused) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  call("work");
  if (sigsetjmp(landing, 1) == 0 || ++jumps < 50) {
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
    for (;;) call("work");
  }
  return unused;
}

/* A probe spends nearly all its time reading the counter, so most jumps leave a read. */
CASE(jumps_out_of_reads) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  signal(SIGALRM, jump);
  join_thread(start_thread(probe_and_jump, NULL));
  CHECK(open_counters() == 0);
}
