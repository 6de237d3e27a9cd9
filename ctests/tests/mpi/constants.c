/* Checks the claims in the file that CLAIMS names, and prints the library's version. */
#include "mpi_case.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

/* One word of the status of a cancelled message of 5 * 2^32 + 7 bytes. */
static uint32_t word(int index) {
  union {
    MPI_Status status;
    uint32_t words[8];
  } both = {.words = {0}};
  MPI_Status_set_elements_x(&both.status, MPI_BYTE, (5LL << 32) + 7);
  MPI_Status_set_cancelled(&both.status, 1);
  return both.words[index];
}

MPI_CASE(constants) {
#include CLAIMS
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Get_library_version(version, &length);
  puts(version);
}
