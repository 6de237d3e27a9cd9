/* How a job ends. */
#include "mpi_case.h"

static void *helper(void *unused) {
  call("helper");
  return unused;
}

/* Each rank has a timer of its own, and rank 1 a second thread. Rank 2 has over a mebibyte. */
MPI_CASE(varied) {
  char name[64];
  snprintf(name, sizeof name, "only on <%d>", rank);
  REPEAT(rank + 1) call(name);
  if (rank == 1) join_thread(start_thread(helper, NULL));
  REPEAT(rank == 2 ? 20000 : 0) {
    snprintf(name, sizeof name, "one of the very many timers that this rank has: %ld", repeat);
    call(name);
  }
  MPI_Barrier(WORLD);
}

MPI_CASE(aborts) {
  TAU_START("running");
  MPI_Abort(WORLD, 7);
}

MPI_CASE(exits_early) {
  MPI_Barrier(WORLD);
  exit(7);
}

MPI_CASE(spawns) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    char *arguments[] = {case_argv[0], NULL};
    MPI_Comm_spawn(case_argv[-1], arguments, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, 0, 0, other);
  } else {
    MPI_Recv(&rank, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
  }
  MPI_Comm_disconnect(&other);
}
