/* MPI-IO, windows and datatypes, which MPI builds from its own public functions. */
#include "mpi_case.h"

MPI_CASE(input_and_output) {
  int data[100] = {0};
  MPI_File file;
  MPI_Request request;
  MPI_Status status;
  /* Past 4 GiB, so that an offset cut short would show. */
  const MPI_Offset far = 5LL << 30;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_write(file, data, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_write_at_all(file, 0, data, 2, MPI_INT, &status);
  MPI_File_iwrite_at(file, far, data, 3, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_write_all_begin(file, data, 4, MPI_INT);
  MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE);
  MPI_File_sync(file);

  MPI_File_read_at(file, far, data, 100, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_all(file, data, 5, MPI_INT, &status);
  MPI_File_iread_at(file, 0, data, 6, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_read_at_all_begin(file, 0, data, 7, MPI_INT);
  MPI_File_read_at_all_end(file, data, MPI_STATUS_IGNORE);

  MPI_Offset length;
  MPI_File_get_size(file, &length);
  CHECK(length == far + 12);
  MPI_File_close(&file);
}

/* MPI_Rget_accumulate has thirteen arguments. */
MPI_CASE(window) {
  int *memory, added = 5, before = 0;
  MPI_Win window;
  MPI_Request request;
  MPI_Win_allocate(8, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  memory[1] = 37;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Rget_accumulate(&added, 1, MPI_INT, &before, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, window,
                      &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock(0, window);
  CHECK(before == 37 && memory[1] == 42);
  MPI_Win_free(&window);
}
