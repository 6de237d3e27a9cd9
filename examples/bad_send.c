/* Sends eight numbers of which only seven were set, on purpose. Run it on two ranks. */
#include <mpi.h>

int main(int argc, char **argv) {
  int rank, values[8];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    for (int i = 0; i < 7; i++) values[i] = i;
    MPI_Send(values, 8, MPI_INT, 1, 0, MPI_COMM_WORLD);
  } else if (rank == 1) {
    MPI_Recv(values, 8, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
