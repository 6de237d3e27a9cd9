#include "case.h"

#include <mpi.h>

/* On four ranks. Each half of them has its higher rank first. */
CASE(kinds) {
  int rank, data[8] = {0}, arrived[8];
  MPI_Comm half;
  MPI_Request requests[2];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  MPI_Bcast(data, 2, MPI_INT, 1, half);
  MPI_Gather(data, 1, MPI_INT, arrived, 1, MPI_INT, 3, MPI_COMM_WORLD);
  MPI_Irecv(arrived, 8, MPI_INT, MPI_ANY_SOURCE, 5, half, &requests[0]);
  MPI_Isend(data, 3, MPI_INT, rank / 2, 5, half, &requests[1]);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Iallreduce(data, arrived, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Irecv(arrived, 1, MPI_INT, 0, 99, MPI_COMM_WORLD, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Recv(arrived, 8, MPI_INT, 3, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 3) MPI_Send(data, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Comm_free(&half);
  MPI_Finalize();
}
