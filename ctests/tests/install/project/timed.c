#include <TAU.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(void) {
  TAU_START("solve");
#ifdef WITH_MPI
  MPI_Init(0, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
#endif
  TAU_STOP("solve");
  return 0;
}
