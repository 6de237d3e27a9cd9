/* One element of each kind of type, sent with its holes uninitialised. The bug is one more byte. */
#include "twins.h"

#define SPAN 64

static MPI_Datatype type;
/* One character for each byte: x for data. */
static const char *picture;

static void send_one(void) {
  char *data = undefined(SPAN);
  int length = (int)strlen(picture);
  if (rank == 0) {
    for (int at = 0; at < length - buggy; at++)
      if (picture[at] == 'x') data[at] = 1;
    MPI_Send(data, 1, type, 1, 0, WORLD);
    return;
  }
  MPI_Request request;
  MPI_Irecv(data, 1, type, 0, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int at = 0; at < length && RUNNING_ON_VALGRIND; at++) expect(is_defined(data + at) == (picture[at] != '.'));
}

static void named(const char *name, MPI_Datatype given, const char *its_picture) {
  type = given, picture = its_picture;
  run_twins(name, send_one);
}

static void derived(const char *name, const char *its_picture) {
  MPI_Type_commit(&type);
  named(name, type, its_picture);
  MPI_Type_free(&type);
}

void datatypes(void) {
  MPI_Datatype inner;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &type);
  derived("struct", "x.......xxxxxxxx");
  MPI_Type_contiguous(3, MPI_SHORT, &type);
  derived("contiguous", "xxxxxx");
  MPI_Type_vector(2, 1, 3, MPI_SHORT, &type);
  derived("vector", "xx....xx");
  MPI_Type_create_hvector(2, 1, 4, MPI_SHORT, &type);
  derived("hvector", "xx..xx");
  MPI_Type_indexed(2, (int[]){1, 2}, (int[]){0, 2}, MPI_SHORT, &type);
  derived("indexed", "xx..xxxx");
  MPI_Type_create_hindexed(2, (int[]){2, 1}, (MPI_Aint[]){6, 2}, MPI_SHORT, &type);
  derived("hindexed", "..xx..xxxx");
  MPI_Type_create_indexed_block(2, 1, (int[]){1, 3}, MPI_SHORT, &type);
  derived("indexed_block", "..xx..xx");
  MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){0, 6}, MPI_SHORT, &type);
  derived("hindexed_block", "xx....xx");
  MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_CHAR, &type);
  derived("subarray", ".....xx..xx");
  MPI_Type_create_darray(2, 1, 1, (int[]){7}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2}, (int[]){2}, MPI_ORDER_C,
                         MPI_CHAR, &type);
  derived("darray", "..xx..x");
  MPI_Type_create_resized(MPI_SHORT, 0, 6, &inner);
  MPI_Type_contiguous(2, inner, &type);
  MPI_Type_free(&inner);
  derived("resized", "xx....xx");
  MPI_Type_dup(MPI_SHORT_INT, &type);
  derived("dup", "xx..xxxx");
  named("short_int", MPI_SHORT_INT, "xx..xxxx");
  named("int64_t", MPI_INT64_T, "xxxxxxxx");
  named("c_bool", MPI_C_BOOL, "x");
#ifdef __x86_64__
  /* A dash is padding, which an assignment leaves alone and MPI moves. */
  named("long_double", MPI_LONG_DOUBLE, "xxxxxxxxxx");
  named("long_double_int", MPI_LONG_DOUBLE_INT, "xxxxxxxxxx------xxxx");
  named("long_double_complex", MPI_C_LONG_DOUBLE_COMPLEX, "xxxxxxxxxx------xxxxxxxxxx");
#endif
}
