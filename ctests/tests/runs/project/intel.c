/* A C program with Intel Fortran's runtime and its handlers. */
#include <TAU.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

void for_rtl_init_(int *, char **);

static int descend(int depth) {
  volatile char frame[4096] = {1};
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

int main(int argc, char **argv) {
  TAU_START("main");
  for_rtl_init_(&argc, argv);
  if (strcmp(argv[1], "null") == 0) *(volatile int *)(long)(argc - 2) = 1;
  if (strcmp(argv[1], "abort") == 0) abort();
  if (strcmp(argv[1], "term") == 0) raise(SIGTERM);
  return descend(1000) != 1000;
}
