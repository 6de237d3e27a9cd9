/* ends HOW [ARGUMENT]: five calls of `first`, and then one way to end. */
#define _GNU_SOURCE
#include <TAU.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(how) (strcmp(argv[1], how) == 0)
#define MANY "1", "2", "3", "4", "5", "6", "7", "8"

static void call(const char *name, long times) {
  (void)name;
  for (long done = 0; done < times; done++) {
    TAU_START(name);
    TAU_STOP(name);
  }
}

static void leave(int status) { _exit(status); }

static pthread_barrier_t start;

static void *leave_at_start(void *is_abrupt) {
  pthread_barrier_wait(&start);
  (is_abrupt ? _exit : exit)(3);
  return NULL;
}

static void *probe_and_dump(void *dumps) {
  call("thread", 1);
  if (dumps) TAU_DB_DUMP();
  return NULL;
}

static struct sigaction before;
static int ticks;

static void tick(int number) {
  ticks++;
  if (before.sa_handler != SIG_DFL) before.sa_handler(number);
}

int main(int argc, char **argv) {
  char *echo[] = {"echo", MANY, NULL}, *settings[] = {"ONLY=this", NULL}, text[4096];
  if (IS("second")) return call("second", 1), 0;
  call("first", 5);
  if (IS("_exit")) _exit(3);
  if (IS("_Exit")) _Exit(0);
  if (IS("quick_exit")) quick_exit(4);
  if (IS("in_handler")) signal(SIGALRM, leave), alarm(1), pause();
  if (IS("signal")) raise(atoi(argv[2]));
  if (IS("execl")) execl("/bin/echo", "echo", MANY, NULL);
  if (IS("execlp")) execlp("echo", "echo", MANY, NULL);
  if (IS("execle")) execle("/usr/bin/env", "env", "A=1", "B=2", "C=3", "D=4", "E=5", NULL, settings);
  if (IS("execv")) execv("/bin/echo", echo);
  if (IS("execvp")) execvp("echo", echo);
  if (IS("execve")) execve("/bin/echo", echo, settings);
  if (IS("execvpe")) execvpe("echo", echo, settings);
  if (IS("fexecve")) fexecve(open("/bin/echo", O_RDONLY), echo, settings);
  if (IS("again")) execl(argv[0], argv[0], argv[2], argc > 3 ? argv[3] : NULL, NULL);
  if (IS("two_dumps")) {
    pthread_t thread;
    for (long one = 1; one <= 20; one++) {
      pthread_create(&thread, NULL, probe_and_dump, (void *)(long)(one == 3 || one == 20));
      pthread_join(thread, NULL);
    }
    execl(argv[0], argv[0], "second", NULL);
  }
  if (IS("in_vain")) {
    if (execl("/none", "none", MANY, NULL) != -1 || errno != ENOENT) return 1;
    call("first", 200000);
    if (argc > 2) raise(SIGKILL);
  }
  if (IS("system")) return snprintf(text, sizeof text, "%s second", argv[0]), system(text);
  if (IS("daemon") && daemon(1, 1) == 0) call("second", 1);
  if (IS("workers")) {
    if (fork() == 0) call("second", 1), _exit(7);
    if (fork() == 0) _exit(0);
    if (vfork() == 0) execl("/bin/true", "true", NULL), _exit(1);
    while (wait(NULL) > 0) continue;
  }
  if (IS("watchdog")) {
    if (fork() == 0) {
      call("second", 1);
      pthread_barrier_init(&start, NULL, 1);
      pthread_create(&(pthread_t){0}, NULL, leave_at_start, &start);
      for (;;) pause();
    }
    wait(NULL);
  }
  if (IS("together")) {
    pthread_barrier_init(&start, NULL, 4);
    for (long one = 0; one < 3; one++) pthread_create(&(pthread_t){0}, NULL, leave_at_start, (void *)one);
    leave_at_start(&start);
  }
  if (IS("polite")) {
    sigaction(SIGPIPE, NULL, &before);
    if (before.sa_handler == SIG_DFL) signal(SIGPIPE, SIG_IGN);
    raise(SIGPIPE);
  }
  if (IS("ticks")) {
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick}, &before);
    raise(SIGPROF);
    if (ticks != 1 || access("profile.0.0.0", F_OK) == 0) return 1;
  }
  if (IS("crowded")) {
    for (long timer = 0; timer < atol(argv[2]); timer++) {
      snprintf(text, sizeof text, "timer %ld", timer);
      call(text, 2);
    }
    raise(SIGTERM);
  }
  if (IS("dumps")) for (int step = 0; step < 12; step++) call("step", 1), TAU_DB_DUMP_INCR();
  if (IS("saves")) {
    call("step", 1000000);
    FILE *result = fopen("result", "w");
    for (int block = 0; result && block < 512; block++) fwrite(text, sizeof text, 1, result);
    if (!result || fclose(result) != 0) return 1;
  }
  return 0;
}
