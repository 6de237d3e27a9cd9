/* Lists in the file `state` what this process was started with. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

int main(void) {
  int is_closed[10];
  for (int descriptor = 0; descriptor < 10; descriptor++)
    is_closed[descriptor] = fcntl(descriptor, F_GETFD) < 0;
  FILE *state = fopen("state", "w");
  for (int descriptor = 0; descriptor < 10; descriptor++)
    if (is_closed[descriptor]) fprintf(state, "closed %d\n", descriptor);

  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
      fprintf(state, "ignored %d\n", number);
    if (sigismember(&mask, number) == 1) fprintf(state, "blocked %d\n", number);
  }
  return fclose(state);
}
