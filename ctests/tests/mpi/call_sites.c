/* Two ranks. It is optimized, so some calls are jumps and some functions are inlined. */
#include "mpi_case.h"

static int data[5000], sums[5000];

__attribute__((noinline)) static void synchronize(void) {
  MPI_Barrier(WORLD); /* @jump */
}

static inline int sum(int count) {
  return MPI_Allreduce(data, sums, count, MPI_INT, MPI_SUM, WORLD) + 1; /* @inlined */
}

MPI_CASE(varied) {
  MPI_Request requests[2];
  REPEAT(3) CHECK(sum(1) == 1); /* @few */
  CHECK(sum(5000) == 1); /* @many */
  REPEAT(7) MPI_Allreduce(data, sums, 2, MPI_INT, MPI_SUM, WORLD); /* @direct */
  REPEAT(2) synchronize();
  MPI_Irecv(sums, 100, MPI_INT, 1 - rank, 0, WORLD, requests);
  MPI_Isend(data, 10, MPI_INT, 1 - rank, 0, WORLD, requests + 1); /* @send */
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* @wait */
}

MPI_CASE(stuck) {
  alarm(1);
  MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* @stuck */
  exit(1);
}
