/* Prints the offset and the length of each fragment of a matrix's column. */
#include <Profile/TauDatatype.h>
#include <stdio.h>

static int print(void *start, size_t length, void *buffer) {
  printf("%td+%zu\n", (char *)start - (char *)buffer, length);
  return 0; /* Anything else stops the walk. */
}

int main(void) {
  static int matrix[3][4];
  MPI_Datatype column;
  MPI_Init(NULL, NULL);
  MPI_Type_vector(3, 1, 4, MPI_INT, &column);
  Tau_datatype_walk(matrix, 1, column, print, matrix);
  MPI_Type_free(&column);
  return MPI_Finalize();
}
