/* Blocking sends and receives. */
#include "twins.h"

#define IGNORE MPI_STATUS_IGNORE

/* Sixteen ints, of which the buggy twin forgets the sixth. */
static int *message(void) {
  int *data = undefined(64);
  for (int index = 0; index < 16; index++)
    if (!buggy || index != 5) data[index] = index;
  return data;
}

static void receive_ints(void) { MPI_Recv(undefined(64), 16, MPI_INT, 0, 0, WORLD, IGNORE); }

static void uninitialised_send(void) {
  if (rank == 0) MPI_Send(message(), 16, MPI_INT, 1, 0, WORLD);
  else receive_ints();
}

static void uninitialised_isend(void) {
  MPI_Request request;
  if (rank == 1) return receive_ints();
  MPI_Issend(message(), 16, MPI_INT, 1, 0, WORLD, &request);
  MPI_Wait(&request, IGNORE);
}

/* The buffer has to be ready at the start, not before. */
static void uninitialised_start(void) {
  MPI_Request request;
  if (rank == 1) return receive_ints();
  int *data = undefined(64);
  MPI_Send_init(data, 16, MPI_INT, 1, 0, WORLD, &request);
  memcpy(data, message(), 64);
  MPI_Start(&request);
  MPI_Wait(&request, IGNORE);
  MPI_Request_free(&request);
}

static void uninitialised_sendrecv(void) {
  if (rank == 0) MPI_Sendrecv(message(), 16, MPI_INT, 1, 0, undefined(64), 16, MPI_INT, 1, 0, WORLD, IGNORE);
  else MPI_Sendrecv_replace(defined(64), 16, MPI_INT, 0, 0, 0, 0, WORLD, IGNORE);
}

static void uninitialised_pack(void) {
  if (rank == 0) MPI_Pack(message(), 16, MPI_INT, undefined(64), 64, &(int){0}, WORLD);
}

/* The message itself fits. */
static void short_receive_buffer(void) {
  if (rank == 0) MPI_Send(defined(8), 2, MPI_INT, 1, 0, WORLD);
  else MPI_Recv(undefined(buggy ? 40 : 64), 16, MPI_INT, 0, 0, WORLD, IGNORE);
}

static void short_matched_receive_buffer(void) {
  MPI_Message matched;
  if (rank == 0) return (void)MPI_Send(defined(8), 2, MPI_INT, 1, 0, WORLD);
  MPI_Mprobe(0, 0, WORLD, &matched, IGNORE);
  MPI_Mrecv(undefined(buggy ? 40 : 64), 16, MPI_INT, &matched, IGNORE);
}

static void use_beyond_arrival(void) {
  if (rank == 0) return (void)MPI_Send(defined(40), 10, MPI_INT, 1, 0, WORLD);
  char *data = undefined(64);
  MPI_Recv(data, 16, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
  use(data, 40 + buggy);
}

static void nobody_needs_no_buffer(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Message matched;
  char *data = undefined(1);
  MPI_Sendrecv(data, 99, MPI_INT, MPI_PROC_NULL, 0, data + 1, 99, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE);
  MPI_Isend(data, 99, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
  MPI_Irecv(data, 99, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &matched, IGNORE);
  MPI_Mrecv(data, 99, MPI_INT, &matched, IGNORE);
  expect(!RUNNING_ON_VALGRIND || !is_defined(data));
}

/* The world's handler stays fatal, and a question about a bad handle would go to that. */
static void errors_are_returned(void) {
  MPI_Comm lenient;
  MPI_Comm_dup(MPI_COMM_SELF, &lenient);
  MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
  expect(MPI_Send(defined(4), 1, MPI_DATATYPE_NULL, 0, 0, lenient) != MPI_SUCCESS);
  expect(MPI_Send(defined(4), -1, MPI_INT, 0, 0, lenient) != MPI_SUCCESS);
  expect(MPI_Recv(defined(4), 1, MPI_INT, 7, 0, lenient, IGNORE) != MPI_SUCCESS);
  MPI_Comm_free(&lenient);
}

#if MPI_VERSION >= 4
static void uninitialised_large_send(void) {
  if (rank == 0) MPI_Send_c(message(), 16, MPI_INT, 1, 0, WORLD);
  else receive_ints();
}

/* Its arrays are twice as wide. */
static void uninitialised_large_scatterv(void) {
  MPI_Scatterv_c(rank == 0 ? message() : NULL, (MPI_Count[]){2, 8}, (MPI_Aint[]){0, 4}, MPI_INT, undefined(32), rank == 0 ? 2 : 8,
                 MPI_INT, 0, WORLD);
}
#endif

void point_to_point(void) {
#if MPI_VERSION >= 4
  TWINS(uninitialised_large_send);
  TWINS(uninitialised_large_scatterv);
#endif
  TWINS(uninitialised_send);
  TWINS(uninitialised_isend);
  TWINS(uninitialised_start);
  TWINS(uninitialised_sendrecv);
  TWINS(uninitialised_pack);
  TWINS(short_receive_buffer);
  TWINS(short_matched_receive_buffer);
  TWINS(use_beyond_arrival);
  CORRECT(nobody_needs_no_buffer);
  CORRECT(errors_are_returned);
}
