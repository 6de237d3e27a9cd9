/* Ignores SIGPIPE only if nobody has taken it. Linked with -no-pie, it exports no symbol; built with
 * -fno-pic too, it gives `sigaction` an address of its own. */
#include <TAU.h>
#include <signal.h>
#include <stddef.h>

int main(void) {
  struct sigaction before;
  TAU_START("first");
  TAU_STOP("first");
  __typeof__(&sigaction) volatile ask = sigaction;
  ask(SIGPIPE, NULL, &before);
  if (before.sa_handler == SIG_DFL) ask(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  return raise(SIGPIPE);
}
