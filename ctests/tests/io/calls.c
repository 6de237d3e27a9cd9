#include "case.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>

static char data[4096];

static int create(const char *name) { return open(name, O_RDWR | O_CREAT, 0644); }

static void put(int file, size_t bytes) { CHECK(write(file, data, bytes) == (ssize_t)bytes); }

CASE(rows) {
  int file = create("out");
  TAU_START("save");
  REPEAT(1000) put(file, repeat % 2 ? 10 : 30);
  TAU_STOP("save");
  put(file, 500);
  CHECK(write(open("out", O_RDONLY), data, 1) == -1 && open("missing", O_RDONLY) == -1);
  close(file);
}

CASE(partial_item) {
  char items[1200];
  put(create("in"), 1000);
  CHECK(fread(items, 600, 2, fopen("in", "r")) == 1);
}

CASE(names) {
  put(create("a : b => \"c\"\n<&>"), 1);
  put(create("stdout"), 2);
  CHECK(mkdir("folder", 0755) == 0);
  put(openat(open("folder", O_RDONLY), "inner", O_WRONLY | O_CREAT, 0644), 3);
  CHECK(read(open("/proc/self/stat", O_RDONLY), data, 4) == 4);
  put(fileno(tmpfile()), 5);
}

CASE(many_files) {
  REPEAT(20) {
    char name[16];
    snprintf(name, sizeof name, "%ld", repeat % 10);
    int file = create(name);
    put(file, 7);
    close(file);
  }
}

CASE(host_state) {
  struct stat status;
  umask(0);
  int file = open(".", O_TMPFILE | O_WRONLY, 0640);
  CHECK(file < 0 || (fstat(file, &status) == 0 && (status.st_mode & 0777) == 0640));
  CHECK(fstat(openat(AT_FDCWD, "mode", O_CREAT, 0604), &status) == 0);
  CHECK((status.st_mode & 0777) == 0604);

  feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  file = create("out");
  REPEAT(100) put(file, repeat);
  close(file);
  CHECK(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
  CHECK(write(file, data, 1) == -1 && errno == EBADF);
  const char *volatile nowhere = (const char *)8;
  CHECK(open(nowhere, O_RDONLY) == -1 && errno == EFAULT);
  CHECK(!dlerror());
}

static int ends[2], is_cleaned_up;
static sigjmp_buf way_out;

static void clean_up(void *flag) { *(int *)flag = 1; }

static void *wait_for_ever(void *stream) {
  pthread_cleanup_push(clean_up, &is_cleaned_up);
  CHECK(stream ? fscanf(stream, "%9s", data) == 1 : read(ends[0], data, 1) == 1);
  pthread_cleanup_pop(0);
  return NULL;
}

static void jump(int signal) { siglongjmp(way_out, signal); }

static void ring_soon(void (*handler)(int)) {
  signal(SIGALRM, handler);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
}

CASE(calls_that_never_return) {
  CHECK(pipe(ends) == 0);
  REPEAT(2) {
    is_cleaned_up = 0;
    void *result;
    pthread_t thread = start_thread(wait_for_ever, repeat ? fdopen(ends[0], "r") : NULL);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && is_cleaned_up);
  }
  TAU_START("waits");
  if (!sigsetjmp(way_out, 1)) {
    ring_soon(jump);
    CHECK(read(ends[0], data, 1) == 1);
  }
  call("after");
  TAU_STOP("waits");
}

static void answer(int signal) {
  TAU_START("handler");
  spin_us(5000);
  put(ends[1], signal);
  TAU_STOP("handler");
}

CASE(handler_inside_a_call) {
  CHECK(pipe(ends) == 0);
  ring_soon(answer);
  CHECK(read(ends[0], data, 100) == SIGALRM);
}

static void *print(void *stream) {
  REPEAT(20000) fputs("12345", stream);
  return NULL;
}

CASE(threads) {
  FILE *stream = fopen("out", "w");
  pthread_t other = start_thread(print, stream);
  print(stream);
  join_thread(other);
  fclose(stream);
}

CASE(children) {
  call("parent");
  static int file, other;
  file = create("out"), other = create("other");
  pid_t child = vfork();
  if (child == 0) {
    dup2(other, file);
    close(other);
    _exit(0);
  }
  expect_clean_exit(child);
  if ((child = fork()) == 0) {
    close(file);
    execl("/bin/true", "true", NULL);
  }
  expect_clean_exit(child);
  put(file, 3);
  if ((child = fork()) == 0) {
    put(file, 40);
    exit(0);
  }
  expect_clean_exit(child);
}

__attribute__((noipa)) static void drain(int file) {
  while (read(file, data, sizeof data) > 0) continue;
}

CASE(slow_reader) { drain(fileno(popen("sleep 0.3", "r"))); }
