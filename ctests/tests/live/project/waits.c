/* Three ranks that never move again, each in another way. Their communicator has them in reverse. */
#include <mpi.h>
#include <stddef.h>

int main(void) {
  static MPI_Status statuses[4];
  int rank, numbers[4] = {0}, is_done = 0;
  MPI_Comm reversed, copy;
  MPI_Request requests[4];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Comm_dup(reversed, &copy);
  if (rank == 0) {
    MPI_Irecv(numbers, 1, MPI_INT, 0, 5, copy, requests);
    MPI_Issend(numbers + 1, 1, MPI_INT, 1, 5, copy, requests + 1);
    MPI_Irecv(numbers + 2, 1, MPI_INT, MPI_PROC_NULL, 5, copy, requests + 2);
    requests[3] = MPI_REQUEST_NULL;
    MPI_Waitall(4, requests, statuses);
  } else if (rank == 1) {
    MPI_Allreduce(MPI_IN_PLACE, numbers, 1, MPI_INT, MPI_SUM, reversed);
  } else {
    MPI_Irecv(numbers, 1, MPI_INT, MPI_ANY_SOURCE, 6, MPI_COMM_WORLD, requests);
    while (!is_done) MPI_Test(requests, &is_done, statuses);
  }
  return MPI_Finalize();
}
