/* Runs and closes each library named, and prints where it was. A word with a blank is a command, and
 * after "fork" a child goes on, which has lost a thread. "+LIBRARY" forks just before the closing. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *idle(void *unused) {
  for (;;) pause();
  return unused;
}

static void go_on_in_child(void) {
  int status;
  pthread_create(&(pthread_t){0}, NULL, idle, NULL);
  if (fork() != 0) exit(wait(&status) < 0 || status != 0);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (strchr(argv[i], ' ')) {
      if (system(argv[i]) != 0) return 2;
      continue;
    }
    if (strcmp(argv[i], "fork") == 0) {
      go_on_in_child();
      continue;
    }
    int forks = argv[i][0] == '+';
    void *library = dlopen(argv[i] + forks, RTLD_NOW);
    if (!library) return 1;
    void (*run)(void) = (void (*)(void))dlsym(library, "run");
    run();
    printf("%p\n", (void *)run);
    if (forks) go_on_in_child();
    dlclose(library);
  }
  return chdir("/");
}
