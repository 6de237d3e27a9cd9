#include <mpi.h>

#include "burn.h"

APART void solve(int rank) { burn(200 + 400 * rank); }

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  solve(rank);
  return MPI_Finalize();
}
