#include "dying.h"

#include <mpi.h>

static int start(void) {
  int rank;
  if (case_argc > 1) call("before MPI_Init");
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  begin();
  MPI_Barrier(MPI_COMM_WORLD);
  return rank;
}

CASE(crash_in_job) {
  start();
  write_to_null();
}

CASE(one_crashes) {
  if (start() == 1) write_to_null();
  wait_for_ever();
}

CASE(crash_after_finalize) {
  start();
  MPI_Finalize();
  write_to_null();
}

CASE(checkpoint) {
  char name[32];
  snprintf(name, sizeof name, "profile.%d.0.0", start());
  raise(SIGUSR1);
  CHECK(access(name, F_OK) == 0);
  MPI_Finalize();
}
