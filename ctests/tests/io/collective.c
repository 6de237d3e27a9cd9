#include <mpi.h>
#include <stddef.h>

int main(void) {
  static char data[100000];
  int rank;
  MPI_File file;
  MPI_Request request;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_open(MPI_COMM_WORLD, "out", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * 100000, data, 100000, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_iwrite_at(file, 200000 + rank * 500, data, 500, MPI_BYTE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  return MPI_Finalize();
}
