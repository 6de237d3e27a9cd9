/* Rank 0 sets up alone, and then all ranks share the rest. They sleep, so that they need no cores. */
#include <mpi.h>
#include <unistd.h>

int main(void) {
  int rank, ranks;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) usleep(400000);
  MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD);
  usleep(200000 / ranks);
  return MPI_Finalize();
}
