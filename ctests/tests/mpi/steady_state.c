/* One rank repeats the calls of a solver's step, so that callgrind can look at the later steps. */
#include "mpi_case.h"

/* More datatypes than the wrappers have slots for. */
enum { NEIGHBOURS = 100, TYPES = 40 };

static MPI_Comm split;
static MPI_Datatype types[TYPES];
static MPI_Request persistent[2 * NEIGHBOURS];
static char out[2 * TYPES], in[NEIGHBOURS][2 * TYPES];

static void post(MPI_Request *requests, MPI_Comm comm) {
  for (int i = 0; i < NEIGHBOURS; i++) {
    MPI_Irecv(in[i], 2 * TYPES, MPI_CHAR, 0, i, comm, &requests[2 * i]);
    MPI_Isend(out, 1, types[i % TYPES], 0, i, comm, &requests[2 * i + 1]);
  }
}

static void step(void) {
  MPI_Request requests[2 * NEIGHBOURS];
  int index, one = 1, zero = 0;
  post(requests, WORLD);
  MPI_Waitall(2 * NEIGHBOURS, requests, MPI_STATUSES_IGNORE);
  post(requests, split);
  for (int i = 0; i < 2 * NEIGHBOURS; i++) {
    MPI_Waitany(2 * NEIGHBOURS, requests, &index, MPI_STATUS_IGNORE);
  }
  MPI_Startall(2 * NEIGHBOURS, persistent);
  MPI_Waitall(2 * NEIGHBOURS, persistent, MPI_STATUSES_IGNORE);
  MPI_Sendrecv(out, 1, MPI_CHAR, 0, 0, in[0], 1, MPI_CHAR, 0, 0, split, MPI_STATUS_IGNORE);
  MPI_Allreduce(out, in[0], 1, MPI_INT, MPI_SUM, WORLD);
  MPI_Alltoallv(out, &one, &zero, MPI_CHAR, in[0], &one, &zero, MPI_CHAR, split);
}

__attribute__((noipa)) void first_steps(void) {
  for (int i = 0; i < 4; i++) step();
}

__attribute__((noipa)) void later_steps(void) {
  for (int i = 0; i < 3; i++) step();
}

MPI_CASE(steps) {
  MPI_Comm_split(WORLD, 0, 0, &split);
  for (int i = 0; i < TYPES; i++) {
    MPI_Type_vector(i + 1, 1, 2, MPI_CHAR, &types[i]);
    MPI_Type_commit(&types[i]);
  }
  for (int i = 0; i < NEIGHBOURS; i++) {
    MPI_Recv_init(in[i], 1, MPI_CHAR, 0, i, WORLD, &persistent[2 * i]);
    MPI_Send_init(out, 1, MPI_CHAR, 0, i, WORLD, &persistent[2 * i + 1]);
  }
  first_steps();
  later_steps();
  for (int i = 0; i < 2 * NEIGHBOURS; i++) MPI_Request_free(&persistent[i]);
  for (int i = 0; i < TYPES; i++) MPI_Type_free(&types[i]);
  MPI_Comm_free(&split);
}
