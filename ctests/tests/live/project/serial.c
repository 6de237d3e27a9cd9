/* A program with one thread and no timers. `serial STEP...` takes those steps in turn. */
#define _GNU_SOURCE
#include <assert.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char __libc_single_threaded __attribute__((weak));
static void *volatile kept;

static int exists(const char *pattern) {
  glob_t found;
  int is_there = glob(pattern, 0, NULL, &found) == 0;
  globfree(&found);
  return is_there;
}

static __attribute__((noinline)) void hoard(void) {
  kept = memset(malloc(50 << 20), 1, 50 << 20);
}

static __attribute__((noinline)) void burn(double seconds) {
  for (clock_t end = clock() + seconds * CLOCKS_PER_SEC; clock() < end;)
    for (volatile int step = 0; step < 100000; step++) continue;
}

static __attribute__((noinline)) void hang(void) {
  for (;;) pause();
}

static void fork_and_wait(void) {
  int status;
  pid_t child = fork();
  if (child == 0) exit(0);
  assert(waitpid(child, &status, 0) == child && status == 0);
}

static void limit_files(rlim_t bytes) {
  assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}) == 0);
}

/* From now on a new thread is fatal. A child then goes on as those of a sandbox's maker do. */
static void sandbox(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JSET, CLONE_THREAD, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  int status;
  assert(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) == 0);
  if (fork() == 0) _exit(unshare(CLONE_FS));
  assert(wait(&status) > 0 && status == 0);
}

int main(int count, char **steps) {
  for (char **step = steps + 1; step < steps + count; step++) {
    if (!strcmp(*step, "hoard")) hoard();
    else if (!strcmp(*step, "burn")) burn(atof(*++step));
    else if (!strcmp(*step, "sleep")) usleep(atof(*++step) * 1e6);
    else if (!strcmp(*step, "hang")) hang();
    else if (!strcmp(*step, "fork")) fork_and_wait();
    else if (!strcmp(*step, "start")) assert(system(*++step) == 0);
    else if (!strcmp(*step, "sandbox")) sandbox();
    else if (!strcmp(*step, "die")) raise(SIGKILL);
    else if (!strcmp(*step, "fill")) limit_files(100);
    else if (!strcmp(*step, "empty")) limit_files(RLIM_INFINITY);
    else if (!strcmp(*step, "see")) assert(exists(*++step));
    else if (!strcmp(*step, "await"))
      for (step++; !exists(*step);) usleep(2000);
    else if (!strcmp(*step, "alone"))
      for (int round = 0; round < 200; round++) {
        assert(!&__libc_single_threaded || __libc_single_threaded);
        assert(unshare(CLONE_THREAD) == 0);
        fork_and_wait();
        usleep(round * 20);
      }
    else abort();
  }
  return 0;
}
