/* Open MPI's names for the backtrace functions. */
#include <Profile/TauOpal.h>
#include <stdlib.h>

int main(void) {
  char **frames;
  int count;
  opal_backtrace_print(stdout);
  if (opal_backtrace_buffer(&frames, &count) != OPAL_SUCCESS || count < 1) return 1;
  printf("buffered: %s\n", frames[0]);
  free(frames);
  return 0;
}
