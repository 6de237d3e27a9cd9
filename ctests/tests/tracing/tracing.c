#include "case.h"

#include <errno.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The headers that go with an old glibc are older than the kernel that runs the tests. */
#ifndef SECCOMP_RET_USER_NOTIF
struct seccomp_notif {
  __u64 id;
  __u32 pid, flags;
  struct seccomp_data data;
};
struct seccomp_notif_resp {
  __u64 id;
  __s64 val;
  __s32 error;
  __u32 flags;
};
#define SECCOMP_RET_USER_NOTIF 0x7fc00000U
#define SECCOMP_FILTER_FLAG_NEW_LISTENER 8
#define SECCOMP_USER_NOTIF_FLAG_CONTINUE 1
#define SECCOMP_IOCTL_NOTIF_RECV _IOWR('!', 0, struct seccomp_notif)
#define SECCOMP_IOCTL_NOTIF_SEND _IOWR('!', 1, struct seccomp_notif_resp)
#endif

static int write_delay_us, writes;
static unsigned long disk_bytes = -1;

static void *play_disk(void *unused) {
  for (;;) {
    struct seccomp_notif call = {0};
    if (ioctl(writes, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (call.data.args[3] + call.data.args[2] > disk_bytes) answer.flags = 0, answer.error = -ENOSPC;
    usleep(write_delay_us);
    ioctl(writes, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return unused;
}

/* The library makes bare system calls, so only the kernel can hand its writes to `play_disk`. */
static void watch_writes(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pwrite64, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  writes = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
  CHECK(writes >= 0);
  start_thread(play_disk, NULL);
}

static void descend(int depth) {
  TAU_START("descend");
  if (depth > 0) descend(depth - 1);
  TAU_STOP("descend");
}

static void *work(void *calls) {
  TAU_START("work");
  REPEAT((long)calls) call("step");
  TAU_STOP("work");
  return NULL;
}

static off_t size_of(const char *pattern) {
  glob_t found;
  struct stat file = {0};
  if (glob(pattern, 0, NULL, &found) == 0) stat(found.gl_pathv[0], &file);
  globfree(&found);
  return file.st_size;
}

static void work_until_written(const char *pattern) {
  while (size_of(pattern) < 1000) {
    work((void *)1000);
    usleep(1000);
  }
}

static long peak_kilobytes(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
  return usage.ru_maxrss;
}

CASE(order) {
  TAU_REGISTER_EVENT(residual, "residual");
  TAU_PROFILE_TIMER(solve, "solve \"A\\x\"", "(int)", TAU_USER | TAU_IO);
  TAU_PROFILE_START(solve);
  TAU_EVENT(residual, 0.125);
  TAU_EVENT(residual, 0);
  TAU_TRACE_SENDMSG(7, 3, 100);
  call("inner");
  TAU_TRACE_RECVMSG(100000, 70000, 2000000000);
  TAU_PROFILE_STOP(solve);
  TAU_START("left running");
}

CASE(mixed) {
  TAU_REGISTER_EVENT(size, "size");
  TAU_PROFILE_TIMER(off, "switched off", "", TAU_IO);
  TAU_PROFILE_SET_NODE(0);
  pthread_t threads[] = {start_thread(work, (void *)70000), start_thread(work, (void *)3)};
  TAU_DISABLE_GROUP(TAU_IO);
  REPEAT(3000) {
    TAU_PROFILE_START(off);
    descend(repeat % 40);
    TAU_PROFILE_STOP(off);
    TAU_EVENT(size, repeat * 0.5 - 3);
  }
  TAU_START("outer");
  TAU_START("overlapped");
  spin_us(20000);
  TAU_STOP("outer");
  join_thread(threads[0]);
  join_thread(threads[1]);
}

CASE(tasks) {
  int task, unused;
  call("first");
  TAU_CREATE_TASK(task);
  TAU_CREATE_TASK(unused);
  CHECK(unused == 2);
  TAU_START_TASK("on the device", task);
  TAU_STOP_TASK("on the device", task);
}

static void *record_for_main(void *unused) {
  TAU_TRIGGER_EVENT_THREAD("from afar", 5, 0);
  return unused;
}

CASE(guest) {
  call("before");
  join_thread(start_thread(record_for_main, NULL));
  call("after");
}

CASE(busy) {
  TAU_PROFILE_SET_NODE(0);
  call("idle");
  join_thread(start_thread(work, (void *)200000));
  puts("went on");
}

CASE(throttled) { work((void *)5000); }

CASE(late_node) {
  work_until_written("tautrace.0.0.0.trc");
  TAU_PROFILE_SET_NODE(5);
  call("placed");
}

CASE(long_run) {
  work((void *)200000);
  long before = peak_kilobytes();
  work((void *)1500000);
  CHECK(peak_kilobytes() - before < 8000);
}

CASE(many_threads) {
  struct rlimit few = {16, 16};
  CHECK(setrlimit(RLIMIT_NOFILE, &few) == 0);
  work((void *)1);
  long before = peak_kilobytes();
  REPEAT(300) join_thread(start_thread(work, (void *)4000));
  CHECK(peak_kilobytes() - before < 20000);
}

CASE(slow_disk) {
  write_delay_us = 50000;
  watch_writes();
  pthread_t other = start_thread(work, (void *)100000);
  work((void *)100000);
  join_thread(other);
}

CASE(no_room) {
  struct rlimit small = {2000001, 2000001};
  if (strcmp(case_argv[1], "disk") == 0) disk_bytes = small.rlim_cur, watch_writes();
  else CHECK(setrlimit(RLIMIT_FSIZE, &small) == 0);
  TAU_PROFILE_SET_NODE(0);
  work_until_written("tautrace.*");
  work((void *)100000);
  puts("went on");
}

CASE(forks) {
  TAU_START("across");
  work((void *)30000);
  pid_t registered = fork();
  if (registered == 0) {
    TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA);
    work((void *)50000);
    exit(0);
  }
  pid_t plain = fork();
  if (plain == 0) {
    call("in a plain child");
    exit(0);
  }
  pid_t silent = fork();
  if (silent == 0) exit(0);
  expect_clean_exit(registered);
  expect_clean_exit(plain);
  expect_clean_exit(silent);
  TAU_STOP("across");
}

CASE(main_exits_first) {
  call("main");
  start_thread(work, (void *)50000);
  pthread_exit(NULL);
}

static void *work_for_ever(void *unused) {
  for (;;) work((void *)1000);
  return unused;
}

CASE(exit_while_busy) {
  TAU_PROFILE_SET_NODE(0);
  call("main");
  start_thread(work_for_ever, NULL);
  while (size_of("tautrace.0.0.1.trc") < 100000) usleep(1000);
}

static void linger(int signal) {
  (void)signal;
  usleep(50000);
}

/* The handler gives the busy thread time to fill its buffer after the files are written. */
CASE(overrun_while_busy) {
  char *volatile block = malloc(1);
  signal(SIGABRT, linger);
  case_exit_while_busy();
  block[1] = 0;
}

CASE(signalled) {
  TAU_START("doomed");
  work((void *)50000);
  raise(atoi(case_argv[1]));
}

/* Forking waits for the writer, so the file is between two writes when the child is killed. */
CASE(killed) {
  TAU_PROFILE_SET_NODE(0);
  TAU_START("doomed");
  work((void *)10000);
  while (size_of("tautrace.*") < 300000) usleep(1000);
  pid_t child = fork();
  if (child == 0) _exit(0);
  raise(SIGKILL);
}
