/* Each rank computes, passes a column of its grid to the next rank, and joins a sum.
 * The last rank has three times the work of the others. The program has no timers. */
#include <mpi.h>
#include <stdio.h>

enum { SIDE = 256, STEPS = 100 };
static double grid[SIDE][SIDE];

static void relax(int sweeps) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int row = 0; row < SIDE; row++)
      for (int cell = 1; cell < SIDE; cell++) grid[row][cell] = (grid[row][cell - 1] + 1) / 2;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
  MPI_Datatype column;
  MPI_Type_vector(SIDE, 1, SIDE, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);

  double sum = 0;
  for (int step = 0; step < STEPS; step++) {
    MPI_Request request;
    MPI_Irecv(&grid[0][0], 1, column, previous, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&grid[0][SIDE - 1], 1, column, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    relax(rank == ranks - 1 ? 90 : 30);
    MPI_Allreduce(&grid[0][SIDE - 1], &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("sum: %.1f\n", sum);
  MPI_Type_free(&column);
  return MPI_Finalize();
}
