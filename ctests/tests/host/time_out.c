/* Built with hooks in every function. A time-out leaves a hot loop, most often inside a hook. */
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static volatile long steps;
static sigjmp_buf timed_out;

static void give_up(int signal) { siglongjmp(timed_out, signal); }
static void step(void) { steps++; }
static void tidy(void) { steps = 0; }

static void attempt(int microseconds) {
  if (!sigsetjmp(timed_out, 1)) {
    ualarm(microseconds, 0);
    for (;;) step();
  }
}

int main(void) {
  signal(SIGALRM, give_up);
  for (int round = 0; round < 300; round++) {
    attempt(50 + round);
    tidy();
  }
}
