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

/* Rank 0 spawns two jobs, of one rank and of two, and sends to the first rank of each. */
MPI_CASE(spawns) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  char *program = case_argv[-1], *arguments[] = {case_argv[0], NULL};
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, 0, 0, other);
    MPI_Comm_disconnect(&other);
    MPI_Comm_spawn_multiple(2, (char *[]){program, program}, (char **[]){arguments, arguments}, (int[]){1, 1},
                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, 0, 0, other);
  } else if (rank == 0) {
    MPI_Recv(&size, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
  }
  MPI_Comm_disconnect(&other);
}
