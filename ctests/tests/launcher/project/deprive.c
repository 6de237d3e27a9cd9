/* deprive COMMAND: runs it with every signal ignored and blocked, and no standard descriptor. */
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  for (int number = 1; number <= SIGRTMAX; number++) signal(number, SIG_IGN);
  for (int descriptor = 0; descriptor < 3; descriptor++) close(descriptor);
  return argc < 2 || execvp(argv[1], argv + 1);
}
