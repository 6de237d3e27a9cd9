/* Asks whether MPI has some functions, as mpi4py's wheels do. With LIBRARY, it is loaded late. */
#include <stdio.h>

int MPI_Init(int *, char ***) __attribute__((weak));
int MPI_Finalize(void) __attribute__((weak));
int MPI_Send_c(void) __attribute__((weak));
int MPI_Buffer_flush(void) __attribute__((weak));

int ask(void) {
  if (MPI_Init) MPI_Init(0, 0);
  printf("%d %d %d\n", !!MPI_Init, !!MPI_Send_c, !!MPI_Buffer_flush);
  return MPI_Finalize ? MPI_Finalize() : 0;
}

#ifndef LIBRARY
#include <dlfcn.h>

int main(int argc, char **argv) {
  return argc > 1 ? ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "ask"))() : ask();
}
#endif
