#include "dying.h"

#include <sys/inotify.h>

CASE(on_request) {
  begin();
  errno = EDOM;
  raise(SIGUSR1);
  CHECK(errno == EDOM && rename("profile.0.0.0", "requested.0.0.0") == 0);
  call("step");
}

static void *send_request_then_data(void *ends) {
  REPEAT(3) {
    kill(getpid(), SIGUSR1);
    await_file("profile.0.0.0");
    unlink("profile.0.0.0");
  }
  CHECK(write(((int *)ends)[1], "x", 1) == 1);
  return NULL;
}

CASE(request_during_read) {
  int ends[2];
  char byte;
  begin();
  CHECK(pipe(ends) == 0);
  start_thread(send_request_then_data, ends);
  CHECK(read(ends[0], &byte, 1) == 1);
}

/* Waits until the file has been replaced this many times, counting from now. */
static void await_writes(const char *name, int times) {
  int watch = inotify_init();
  _Alignas(struct inotify_event) char events[4096];
  CHECK(inotify_add_watch(watch, ".", IN_MOVED_TO) >= 0);
  while (times > 0) {
    ssize_t length = read(watch, events, sizeof events);
    for (char *next = events; next < events + length;) {
      struct inotify_event *event = (struct inotify_event *)next;
      times -= strcmp(event->name, name) == 0;
      next += sizeof *event + event->len;
    }
  }
  close(watch);
}

static void *one_call(void *unused) {
  call("task");
  return unused;
}

/* Arguments: the last file of a checkpoint, and whether to be killed. */
CASE(periodic) {
  begin();
  join_thread(start_thread(one_call, NULL));
  await_writes(case_argv[1], 3);
  if (case_argc > 2) raise(SIGKILL);
}

CASE(among_snapshots) {
  begin();
  raise(SIGUSR1);
  TAU_PROFILE_SNAPSHOT("first");
  call("new name");
  raise(SIGUSR1);
  raise(SIGUSR1);
  TAU_PROFILE_SNAPSHOT("second");
  call("newer name");
  raise(SIGUSR1);
  raise(SIGKILL);
}

CASE(main_leaves_early) {
  begin();
  pthread_exit(NULL);
}

CASE(in_child) {
  begin();
  pid_t child = fork();
  if (child == 0) {
    TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA);
    call("in child");
    await_writes("profile.1.0.0", 2);
    raise(SIGKILL);
  }
  CHECK(waitpid(child, NULL, 0) == child);
}

CASE(dump) {
  begin();
  TAU_DB_DUMP();
}

/* The signal comes when the first of many files has been written. */
static void *terminate_during_exit(void *blocks) {
  if (blocks) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
  }
  await_file("profile.0.0.0");
  if (blocks) kill(getpid(), SIGTERM);
  else raise(SIGTERM);
  return NULL;
}

/* Flushed after the profile is written, so that the process cannot end before the signal comes. */
static ssize_t never_written(void *cookie, const char *bytes, size_t length) {
  (void)cookie, (void)bytes;
  wait_for_ever();
  return length;
}

CASE(terminated_during_exit) {
  begin();
  REPEAT(100) join_thread(start_thread(one_call, NULL));
  fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = never_written}));
  start_thread(terminate_during_exit, case_argc > 1 ? case_argv : NULL);
}
