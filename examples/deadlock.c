/* Each rank waits for its neighbour's message before it sends its own, so none is ever sent. */
#include <mpi.h>
#include <stddef.h>

int main(void) {
  int rank, ranks;
  double mine = 1, theirs;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;

  MPI_Recv(&theirs, 1, MPI_DOUBLE, left, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Send(&mine, 1, MPI_DOUBLE, right, 7, MPI_COMM_WORLD);
  return MPI_Finalize();
}
