/* Ignores SIGPIPE only if nobody has taken it. Linked with -no-pie, it exports no symbol. */
#include <TAU.h>
#include <signal.h>
#include <stddef.h>

int main(void) {
  struct sigaction before;
  TAU_START("first");
  TAU_STOP("first");
  sigaction(SIGPIPE, NULL, &before);
  if (before.sa_handler == SIG_DFL) signal(SIGPIPE, SIG_IGN);
  return raise(SIGPIPE);
}
