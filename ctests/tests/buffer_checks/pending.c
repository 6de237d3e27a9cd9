/* Buffers between the posting of a request and its completion. */
#include "twins.h"

#define IGNORE MPI_STATUS_IGNORE
#define LARGE (1 << 20)

static MPI_Request request;

static void send_bytes(int count) { MPI_Send(defined(count), count, MPI_CHAR, 1, 0, WORLD); }

static void receive_bytes(int count) { MPI_Recv(undefined(count), count, MPI_CHAR, 0, 0, WORLD, IGNORE); }

static volatile char *post_receive(char *data, int count) {
  MPI_Irecv(data, count, MPI_CHAR, 0, 0, WORLD, &request);
  return data;
}

static void read_pending_receive(void) {
  if (rank == 0) return send_bytes(64);
  char *data = defined(64);
  post_receive(data, 64);
  if (buggy) use(data + 9, 1);
  MPI_Wait(&request, IGNORE);
  use(data, 64);
}

static void write_pending_receive(void) {
  if (rank == 0) return send_bytes(64);
  volatile char *data = post_receive(undefined(64), 64);
  if (buggy) data[9] = 0;
  MPI_Wait(&request, IGNORE);
  data[9] = 0;
}

/* The kernel has copied the message by the end of the barrier. */
static void read_large_arrived_receive(void) {
  if (rank == 0) return send_bytes(LARGE), (void)MPI_Barrier(WORLD);
  char *data = undefined(LARGE);
  post_receive(data, LARGE);
  MPI_Barrier(WORLD);
  if (buggy) use(data + LARGE / 2, 1);
  MPI_Wait(&request, IGNORE);
  use(data, LARGE);
}

static void overlapping_receives(void) {
  if (rank == 0) return send_bytes(8), send_bytes(8);
  char *data = undefined(64);
  post_receive(data + 32, 32);
  MPI_Recv(data, buggy ? 33 : 32, MPI_CHAR, 0, 0, WORLD, IGNORE);
  MPI_Wait(&request, IGNORE);
}

static void write_pending_send_of(int count) {
  if (rank == 1) return receive_bytes(count);
  char *data = defined(count);
  MPI_Isend(data, count, MPI_CHAR, 1, 0, WORLD, &request);
  use(data, 64);
  if (buggy) data[count - 3] = 7;
  MPI_Wait(&request, IGNORE);
  data[0] = 7;
}

static void write_pending_send(void) { write_pending_send_of(64); }

static void write_large_pending_send(void) { write_pending_send_of(3 * LARGE); }

/* More fragments than one system call reads. Writing between them is allowed. */
static void write_scattered_pending_send(void) {
  MPI_Datatype type;
  if (rank == 1) return receive_bytes(3000);
  char *data = defined(6000);
  MPI_Type_vector(3000, 1, 2, MPI_CHAR, &type);
  MPI_Type_commit(&type);
  MPI_Isend(data, 1, type, 1, 0, WORLD, &request);
  MPI_Type_free(&type);
  data[buggy ? 5000 : 5001] = 7;
  MPI_Wait(&request, IGNORE);
}

static void free_pending_send(void) {
  if (rank == 1) return receive_bytes(8), (void)MPI_Barrier(WORLD);
  char *data = calloc(8, 1);
  MPI_Isend(data, 8, MPI_CHAR, 1, 0, WORLD, &request);
  MPI_Barrier(WORLD);
  if (!buggy) MPI_Wait(&request, IGNORE);
  free(data);
  if (buggy) MPI_Wait(&request, IGNORE);
}

/* Small sends are complete at once, and then share a handle. */
static void sends_finish_in_any_order(void) {
  MPI_Request requests[2];
  if (rank == 1) return receive_bytes(1), receive_bytes(1);
  char *data = defined(2);
  for (int index = 0; index < 2; index++) MPI_Isend(data + index, 1, MPI_CHAR, 1, 0, WORLD, &requests[index]);
  for (int index = 1; index >= 0; index--) MPI_Wait(&requests[index], IGNORE), data[index] = 7;
}

/* What a short message leaves is as it was: defined or not, and in a hole or not. */
static void short_message_with_holes(void) {
  MPI_Datatype type;
  if (rank == 0) return send_bytes(6);
  char *data = undefined(24);
  MPI_Type_vector(3, 4, 8, MPI_CHAR, &type);
  MPI_Type_commit(&type);
  data[17] = 1;
  MPI_Irecv(data, 1, type, 0, 0, WORLD, &request);
  MPI_Type_free(&type);
  ((volatile char *)data)[buggy ? 16 : 5] = 1;
  MPI_Wait(&request, IGNORE);
  for (int at = 0; at < 24 && RUNNING_ON_VALGRIND && !buggy; at++)
    expect(is_defined(data + at) == (at < 4 || at == 5 || at == 8 || at == 9 || at == 17));
}

static void persistent_receive(void) {
  if (rank == 0) return send_bytes(4), send_bytes(8);
  char *data = undefined(8);
  MPI_Recv_init(data, 8, MPI_CHAR, 0, 0, WORLD, &request);
  data[0] = 0;
  for (int bytes = 4; bytes <= 8; bytes += 4) {
    MPI_Startall(1, &request);
    if (buggy && bytes == 8) use(data, 1);
    MPI_Wait(&request, IGNORE);
    use(data, bytes);
  }
  MPI_Request_free(&request);
}

static void cancelled_receive(void) {
  if (rank == 0) return;
  char *data = undefined(8);
  data[0] = 1;
  MPI_Irecv(data, 8, MPI_CHAR, 0, 99, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, IGNORE);
  use(data, 1 + buggy);
}

static void freed_request(void) {
  if (rank == 0) return send_bytes(8), send_bytes(1);
  char *data = undefined(8);
  post_receive(data, 8);
  MPI_Request_free(&request);
  receive_bytes(1);
  use(data, 8);
}

static const char *const FORMS[] = {"wait",    "test",     "waitall",  "testall",   "waitany",
                                    "testany", "waitsome", "testsome", "get_status"};
static int form;

/* Completes the second of two requests. The first is null, or one that cannot complete yet. */
static void complete(MPI_Request requests[2]) {
  MPI_Status *volatile ignore_all = MPI_STATUSES_IGNORE;
  MPI_Request only_second[2] = {MPI_REQUEST_NULL, requests[1]};
  int done = 0, index, indices[2];
  while (!done) switch (form) {
      case 0: MPI_Wait(&requests[1], IGNORE), done = 1; break;
      case 1: MPI_Test(&requests[1], &done, IGNORE); break;
      case 2: MPI_Waitall(2, only_second, ignore_all), done = 1; break;
      case 3: MPI_Testall(2, only_second, &done, ignore_all); break;
      case 4: MPI_Waitany(2, requests, &index, IGNORE), done = 1; break;
      case 5: MPI_Testany(2, requests, &index, &done, IGNORE); break;
      case 6: MPI_Waitsome(2, requests, &done, indices, ignore_all); break;
      case 7: MPI_Testsome(2, requests, &done, indices, ignore_all); break;
      default: MPI_Request_get_status(requests[1], &done, IGNORE);
    }
}

/* One buffer opens, with just what arrived defined, and the other stays closed. */
static void one_of_two_completes(void) {
  MPI_Request requests[2];
  int done;
  if (rank == 0) return send_bytes(5);
  char *waiting = defined(8), *filled = undefined(8);
  MPI_Irecv(waiting, 8, MPI_CHAR, 1, 0, WORLD, &requests[0]);
  MPI_Irecv(filled, 8, MPI_CHAR, 0, 0, WORLD, &requests[1]);
  MPI_Test(&requests[0], &done, IGNORE);
  complete(requests);
  use(filled, 5);
  expect(!RUNNING_ON_VALGRIND || !is_defined(filled + 5));
  if (buggy) use(waiting, 1);
  MPI_Send(filled, 1, MPI_CHAR, 1, 0, WORLD);
  MPI_Wait(&requests[0], IGNORE);
  if (form == COUNT_OF(FORMS) - 1) MPI_Wait(&requests[1], IGNORE);
}

/* Open MPI gives it another handle at each start while the earlier message is still in its buffer. */
static void buffered_send_starts_again(void) {
  enum { STARTS = 4, BYTES = 200000, ROOM = 2 * STARTS * BYTES };
  MPI_Request later[STARTS];
  char *data = defined(BYTES), *other = defined(BYTES);
  if (rank == 1) {
    MPI_Barrier(WORLD);
    for (int message = 0; message < 2 * STARTS; message++) receive_bytes(BYTES);
    return;
  }
  MPI_Buffer_attach(defined(ROOM), ROOM);
  MPI_Bsend_init(data, BYTES, MPI_CHAR, 1, 0, WORLD, &request);
  for (int start = 0; start < STARTS; start++) {
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
    memset(data, start + 1, BYTES);
  }
  MPI_Barrier(WORLD);
  MPI_Request_free(&request);
  MPI_Buffer_detach(&(void *){NULL}, &(int){0});
  for (int send = 0; send < STARTS; send++) MPI_Issend(other, BYTES, MPI_CHAR, 1, 0, WORLD, later + send);
  for (int send = 0; send < STARTS; send++) MPI_Wait(later + send, IGNORE);
}

void pending(void) {
  TWINS(read_pending_receive);
  TWINS(write_pending_receive);
  TWINS(read_large_arrived_receive);
  TWINS(overlapping_receives);
  TWINS(write_pending_send);
  TWINS(write_large_pending_send);
  TWINS(write_scattered_pending_send);
  TWINS(free_pending_send);
  CORRECT(sends_finish_in_any_order);
  TWINS(short_message_with_holes);
  TWINS(persistent_receive);
  TWINS(cancelled_receive);
  CORRECT(freed_request);
  CORRECT(buffered_send_starts_again);
  for (form = 0; form < COUNT_OF(FORMS); form++) run_twins(FORMS[form], one_of_two_completes);
}
