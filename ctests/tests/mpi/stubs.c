/* With FACTOR, a serial library that has stubs for MPI. Without, a program that loads such libraries for
 * themselves alone, one after the other, and with REAL then starts a real MPI too. */
#ifdef FACTOR
int MPI_Allreduce(const double *in, double *out, int count, int type, int operation, int comm) {
  *out = *in * FACTOR;
  return count + type + operation + comm;
}

double total(double part) {
  double sum = 0;
  return MPI_Allreduce(&part, &sum, 1, 20, 300, 4000) == 4321 ? sum : -1;
}

/* These jump, so that the call returns to another module. */
int start(void) { return 0; }
int sum(const double *in, double *out) { return MPI_Allreduce(in, out, 1, 0, 0, -1); }
#elif defined(REAL)
#include <mpi.h>

int start(void) { return MPI_Init(0, 0); }
int sum(const double *in, double *out) { return MPI_Allreduce(in, out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
int end(void) { return MPI_Finalize(); }

double total(double part) {
  double sum = 0;
  MPI_Init(0, 0);
  MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return MPI_Finalize() == MPI_SUCCESS ? sum : -1;
}
#elif defined(JUMPS)
#include <dlfcn.h>
#include <stdio.h>

/* Its arguments are a real library and a serial one, in either order. */
int main(int argc, char **argv) {
  void *libraries[] = {dlopen(argv[1], RTLD_NOW), dlopen(argv[argc - 1], RTLD_LAZY)};
  for (int turn = 0; turn < 6; turn++) {
    double part = 42, sum = 0;
    if (turn < 2) ((int (*)(void))dlsym(libraries[turn], "start"))();
    ((int (*)(double *, double *))dlsym(libraries[turn % 2], "sum"))(&part, &sum);
    printf("%g ", sum);
  }
  return ((int (*)(void))dlsym(libraries[!dlsym(libraries[0], "end")], "end"))();
}
#else
#include <dlfcn.h>
#include <stdio.h>

static void print_total(void *library) { printf("%g ", ((double (*)(double))dlsym(library, "total"))(42)); }

int main(int argc, char **argv) {
  void *first = dlopen(argv[1], RTLD_NOW);
  print_total(first);
  dlclose(first);
  void *second = dlopen(argv[2], RTLD_NOW);
  print_total(second);
  print_total(dlopen(argv[1], RTLD_NOW));
  if (argc > 3) print_total(dlopen(argv[3], RTLD_NOW | RTLD_GLOBAL));
  print_total(second);
}
#endif
