/* A library that keeps MPI to itself. */
#include <mpi.h>

void exchange(void) {
  MPI_Init(0, 0);
  for (int i = 0; i < 3; i++) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
