#include "case.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

CASE(work) { call("work"); }

CASE(wandering) {
  call("work");
  CHECK(mkdir("elsewhere", 0777) == 0 && chdir("elsewhere") == 0);
}

/* A write past the limit fails as on a full disk, and also raises SIGXFSZ, which kills. */
CASE(no_space) {
  struct rlimit usual, tiny;
  sigset_t blocked;
  CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  tiny = (struct rlimit){100, usual.rlim_max};
  call("work");
  TAU_PROFILE_SNAPSHOT("whole");
  CHECK(setrlimit(RLIMIT_FSIZE, &tiny) == 0);
  CHECK(Tau_dump() != 0);
  TAU_PROFILE_SNAPSHOT("lost");
  CHECK(signal(SIGXFSZ, SIG_DFL) != SIG_IGN);
  CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGXFSZ));
  if (case_argc > 1) CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
}

/* A message to a pipe that nobody reads raises SIGPIPE, which kills. */
CASE(broken_stderr) {
  int ends[2];
  signal(SIGPIPE, SIG_DFL);
  CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
  TAU_STOP("unheard of");
  call("work");
}

CASE(no_descriptors) {
  struct rlimit few = {32, 32};
  call("work");
  TAU_PROFILE_SNAPSHOT("before");
  CHECK(setrlimit(RLIMIT_NOFILE, &few) == 0);
  while (open("/dev/null", O_RDONLY) >= 0) continue;
  CHECK(Tau_dump() == 0);
  CHECK(fcntl(STDOUT_FILENO, F_GETFD) >= 0);
  CHECK(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
}

static void *print_in_vain(void *unused) {
  for (;;) CHECK(write(STDOUT_FILENO, "stray\n", 6) == -1);
  return unused;
}

CASE(closed_stdout) {
  call("work");
  close(STDOUT_FILENO);
  start_thread(print_in_vain, NULL);
  REPEAT(100) {
    TAU_DB_DUMP();
    TAU_PROFILE_SNAPSHOT("again");
  }
}

CASE(no_memory) {
  struct rlimit limit = {1 << 30, 1 << 30};
  REPEAT(atol(case_argv[1])) {
    char name[32];
    snprintf(name, sizeof name, "timer %ld", repeat);
    call(name);
    call(name);
  }
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  while (mmap(NULL, 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) continue;
}
