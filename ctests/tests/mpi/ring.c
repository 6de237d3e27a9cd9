/* An MPI program that knows nothing of the profiler, unless it is built with OWN_TIMER. */
#include <mpi.h>
#ifdef OWN_TIMER
#include <TAU.h>
#endif

int main(int argc, char **argv) {
  int rank, size, in[3], out[3] = {0}, sum;
  MPI_Init(&argc, &argv);
#ifdef OWN_TIMER
  TAU_START("own");
#endif
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Sendrecv(out, 3, MPI_INT, (rank + 1) % size, 0, in, 3, MPI_INT, (rank + size - 1) % size, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#ifdef OWN_TIMER
  TAU_STOP("own");
#endif
  MPI_Finalize();
  return sum != size * (size - 1) / 2;
}
