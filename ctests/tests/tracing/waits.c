#include "case.h"

#include <mpi.h>

static int rank;

/* Rank 1 is late for a statement, in which rank 0 waits. Each prints when it came, since a busy machine
 * keeps no sleep to its length. */
#define MEET(pattern, waiting, late)                       \
  do {                                                     \
    MPI_Barrier(MPI_COMM_WORLD);                           \
    if (rank == 1) usleep(100000);                         \
    double came = now_us();                                \
    if (rank == 0) waiting;                                \
    else late;                                             \
    printf("%d,%s,%d,%.0f\n", __LINE__, pattern, rank, came); \
    fflush(stdout);                                        \
  } while (0)

CASE(patterns) {
  int one = 1, other[2];
  MPI_Comm world = MPI_COMM_WORLD, swapped;
  MPI_Request both[2];
  MPI_Status *no = MPI_STATUS_IGNORE, statuses[2];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_split(world, 0, -rank, &swapped);
#define SEND MPI_Send(&one, 1, MPI_INT, 0, 7, world)
#define RECEIVE MPI_Recv(other, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, no)
#define POST MPI_Irecv(other, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, both)
#define EXCHANGE MPI_Sendrecv(&one, 1, MPI_INT, rank, 0, other, 1, MPI_INT, rank, 0, swapped, no)
#define REDUCE MPI_Reduce(&one, other, 1, MPI_INT, MPI_SUM, 1, swapped)
#define SUM (MPI_Iallreduce(&one, other, 1, MPI_INT, MPI_SUM, swapped, both), MPI_Wait(both, no))
  MEET("late sender", RECEIVE, SEND);
  MEET("late sender", (POST, MPI_Waitall(1, both, statuses)), SEND);
  MEET("late sender", (MPI_Probe(1, 7, world, no), RECEIVE), SEND);
  MEET("late sender", EXCHANGE, EXCHANGE);
  MEET("late receiver", MPI_Ssend(&one, 1, MPI_INT, 1, 0, world), (POST, MPI_Wait(both, no)));
  MEET("late receiver", (MPI_Issend(&one, 1, MPI_INT, 1, 0, world, both), MPI_Wait(both, no)), RECEIVE);
  MEET("barrier", MPI_Barrier(swapped), MPI_Barrier(swapped));
  MEET("all to all", SUM, SUM);
  MEET("late broadcast", MPI_Bcast(&one, 1, MPI_INT, 0, swapped), MPI_Bcast(&one, 1, MPI_INT, 0, swapped));
  MEET("early reduce", REDUCE, REDUCE);
  MPI_Ssend_init(&one, 1, MPI_INT, 1 - rank, 0, world, both + 1);
  MEET("late receiver", (MPI_Start(both + 1), MPI_Wait(both + 1, no)), RECEIVE);
  MPI_Request_free(both + 1);
  MPI_Finalize();
}
