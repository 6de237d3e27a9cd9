/* Another library that wraps MPI. With BOTH_NAMES it does so as Darshan does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef BOTH_NAMES
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
extern __typeof__(MPI_Init) PMPI_Init __attribute__((alias("MPI_Init")));
extern __typeof__(MPI_Allreduce) PMPI_Allreduce __attribute__((alias("MPI_Allreduce")));
#else
#define NEXT(name) name
#endif

int MPI_Init(int *count, char ***arguments) {
  puts("the other tool");
  return NEXT(PMPI_Init)(count, arguments);
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  if (in != MPI_IN_PLACE) puts("the other tool");
  return NEXT(PMPI_Allreduce)(in, out, count, type, op, comm);
}

/* As mpiP does, it gathers its results at the end, and passes Fortran's calls on by itself. */
int MPI_Finalize(void) {
  static int one = 1;
  PMPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return NEXT(PMPI_Finalize)();
}

void mpi_barrier_(MPI_Fint *comm, MPI_Fint *code) { *code = PMPI_Barrier(MPI_Comm_f2c(*comm)); }
