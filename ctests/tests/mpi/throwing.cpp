// An error handler that throws, as the C++ bindings' does.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

static void raise_error(MPI_Comm *, int *code, ...) { throw *code; }

int main() {
  MPI_Errhandler handler;
  bool caught = false;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_create_errhandler(raise_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  try {
    MPI_Send(&caught, 1, MPI_CHAR, 77, 0, MPI_COMM_WORLD);
  } catch (int) {
    caught = true;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Errhandler_free(&handler);
  MPI_Finalize();
  return !caught;
}
