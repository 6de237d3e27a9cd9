#include "case.h"

#include <dlfcn.h>
#include <mpi.h>

/* With SKEW set, each rank's real-time clock is that many seconds ahead of the rank before, as on another
 * host. */
static int launcher_rank(void) {
  const char *rank = getenv("OMPI_COMM_WORLD_RANK");
  return atoi(rank ? rank : getenv("PMI_RANK"));
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  static int (*real)(clockid_t, struct timespec *);
  if (!real) *(void **)&real = dlsym(RTLD_NEXT, "clock_gettime");
  int result = real(clock, time);
  if (clock == CLOCK_REALTIME && getenv("SKEW")) time->tv_sec += launcher_rank() * atoi(getenv("SKEW"));
  return result;
}

CASE(exchange) {
  int rank, data[300] = {0}, arrived[300];
  MPI_Comm reversed;
  MPI_Request requests[2];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  int next = (rank + 1) % 4, previous = (rank + 3) % 4;
  REPEAT(5) {
    MPI_Sendrecv(data, 1, MPI_INT, next, 1, arrived, 1, MPI_INT, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(arrived, 300, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[0]);
    MPI_Isend(data, 200, MPI_INT, 3 - previous, 100000, reversed, &requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    if (rank % 2) MPI_Recv(arrived, 3, MPI_INT, previous, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else MPI_Ssend(data, 3, MPI_INT, next, 2, MPI_COMM_WORLD);
  }
  MPI_Comm_free(&reversed);
  MPI_Finalize();
}
