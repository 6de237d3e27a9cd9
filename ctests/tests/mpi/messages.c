/* Rank 0 sends and rank 1 receives, unless a case says otherwise. Sizes are in chars. */
#include "mpi_case.h"

#include <sys/mman.h>

static char out[1000], in[20][1000];

static void send_to(int to, int count, MPI_Comm comm) {
  MPI_Send(out, count, MPI_CHAR, to, 0, comm);
}

static void receive(MPI_Comm comm) {
  MPI_Recv(in[0], 1000, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
}

MPI_CASE(blocking) {
  static char attached[1000];
  MPI_Status status;
  MPI_Message message;
  MPI_Request request;
  int count, found = 0;
  MPI_Send(out, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(in[0], 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in[0], 9, MPI_CHAR, &message, MPI_STATUS_IGNORE);
  if (rank == 0) {
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Send(out, 10, MPI_DOUBLE, 1, 7, WORLD);
    MPI_Ssend(out, 0, MPI_INT, 1, 0, WORLD);
    MPI_Bsend(out, 3, MPI_DOUBLE_INT, 1, 0, WORLD);
    send_to(1, 5, WORLD);
    send_to(1, 6, WORLD);
  } else {
    MPI_Recv(in[0], 100, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 7 && count == 10);
    receive(WORLD);
    MPI_Recv(in[0], 30, MPI_DOUBLE_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in[0], 1000, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    while (!found) MPI_Improbe(0, 0, WORLD, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in[0], 1000, MPI_CHAR, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Sendrecv(out, 1 + rank, MPI_CHAR, !rank, 0, in[0], 99, MPI_CHAR, !rank, 0, WORLD, &status);
  MPI_Sendrecv_replace(in[0], 3, MPI_INT, rank ? MPI_PROC_NULL : 1, 0, rank ? 0 : MPI_PROC_NULL, 0,
                       WORLD, MPI_STATUS_IGNORE);
}

/* Completes requests 1 and 3 of five, in one of the eight ways. */
static void complete(int form, MPI_Request *requests, MPI_Status *one, MPI_Status *many) {
  int flag, index, count, indices[5];
  while (requests[1] != MPI_REQUEST_NULL || requests[3] != MPI_REQUEST_NULL) {
    MPI_Request *next = &requests[requests[1] != MPI_REQUEST_NULL ? 1 : 3];
    if (form == 0) MPI_Wait(next, one);
    if (form == 1) MPI_Test(next, &flag, one);
    if (form == 2) MPI_Waitall(5, requests, many);
    if (form == 3) MPI_Testall(5, requests, &flag, many);
    if (form == 4) MPI_Waitany(5, requests, &index, one);
    if (form == 5) MPI_Testany(5, requests, &index, &flag, one);
    if (form == 6) MPI_Waitsome(5, requests, &count, indices, many);
    if (form == 7) MPI_Testsome(5, requests, &count, indices, many);
  }
}

/* Each form gets 10 * form + 1 and + 2 with statuses, then + 3 and + 4 without. */
static void every_form(void) {
  MPI_Status statuses[5];
  for (int turn = 0; turn < 16; turn++) {
    int form = turn / 2, ignores = turn % 2, first = 10 * form + 2 * ignores + 1;
    MPI_Request requests[5];
    requests[0] = requests[4] = MPI_REQUEST_NULL;
    MPI_Irecv(in[2], 1000, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    for (int i = 0; i < 2; i++) {
      MPI_Request *request = &requests[1 + 2 * i];
      if (rank == 0) MPI_Issend(out, first + i, MPI_CHAR, 1, 0, WORLD, request);
      if (rank == 1) MPI_Irecv(in[i], 1000, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, request);
    }
    complete(form, requests, ignores ? MPI_STATUS_IGNORE : statuses,
             ignores ? MPI_STATUSES_IGNORE : statuses);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
  }
}

MPI_CASE(forms) { every_form(); }

MPI_CASE_AT(forms_with_threads_allowed, MPI_THREAD_MULTIPLE) { every_form(); }

MPI_CASE(persistent) {
  MPI_Request requests[2];
  MPI_Datatype pair;
  MPI_Comm comm;
  int index;
  MPI_Comm_dup(WORLD, &comm);
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  if (rank == 0) {
    MPI_Send_init(out, 3, pair, 1, 0, comm, &requests[0]);
    MPI_Ssend_init(out, 5, MPI_CHAR, 1, 1, comm, &requests[1]);
  } else {
    MPI_Recv_init(in[0], 100, pair, 0, 0, comm, &requests[0]);
    MPI_Recv_init(in[1], 100, MPI_CHAR, MPI_ANY_SOURCE, 1, comm, &requests[1]);
  }
  MPI_Type_free(&pair);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  REPEAT(2) {
    MPI_Startall(2, requests);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Start(&requests[0]);
  REPEAT(2) MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  MPI_Comm_free(&comm);
}

MPI_CASE(abandoned) {
  MPI_Request request;
  MPI_Status status;
  int flag = 0;
  MPI_Irecv(in[0], 1000, MPI_CHAR, MPI_ANY_SOURCE, 99, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0) {
    send_to(1, 11, WORLD);
    send_to(1, 12, WORLD);
    MPI_Issend(out, 13, MPI_CHAR, 1, 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(!flag);
  } else {
    MPI_Irecv(in[0], 1000, MPI_CHAR, 0, 0, WORLD, &request);
    while (!flag) MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Irecv(in[0], 1000, MPI_CHAR, 0, 0, WORLD, &request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
    receive(WORLD);
  }
}

static int class_of(int code) {
  int class;
  MPI_Error_class(code, &class);
  return class;
}

/* The world's handler stays fatal, as long as MPI lets it. */
MPI_CASE(errors) {
  MPI_Comm comm;
  MPI_Request requests[2];
  MPI_Comm_dup(WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  CHECK(class_of(MPI_Send(out, 1, MPI_CHAR, 77, 0, comm)) == MPI_ERR_RANK);
  CHECK(class_of(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, comm)) == MPI_ERR_TYPE);
  CHECK(class_of(MPI_Bcast(out, -1, MPI_CHAR, 0, comm)) == MPI_ERR_COUNT);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == 0) {
    for (int count = 20; count < 23; count++) send_to(1, count, comm);
  } else {
    CHECK(class_of(MPI_Recv(in[0], 1, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
    MPI_Irecv(in[0], 100, MPI_CHAR, 0, 0, comm, &requests[0]);
    MPI_Irecv(in[1], 1, MPI_CHAR, 0, 0, comm, &requests[1]);
    CHECK(class_of(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)) == MPI_ERR_IN_STATUS);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  }
}

/* Four ranks. */
MPI_CASE(communicators) {
  MPI_Comm half, copy, across;
  MPI_Request request;
  /* The halves are {2, 0} and {3, 1}. */
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Comm_dup(half, &copy);
  MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 0, &across);
  if (rank >= 2) send_to(1, 10 + rank, half);
  if (rank < 2) receive(half);
  if (rank == 2) send_to(1, 20, across);
  if (rank == 1) receive(across);
  MPI_Comm_free(&across);
  MPI_Comm_free(&half);

  /* This one is likely to get a handle that was just freed. It is {0, 1} or {2, 3}. */
  MPI_Comm_split(WORLD, rank / 2, rank, &half);
  if (rank == 2) send_to(1, 30, half);
  if (rank == 3) receive(half);

  if (rank < 2) MPI_Irecv(in[1], 1000, MPI_CHAR, MPI_ANY_SOURCE, 0, copy, &request);
  if (rank >= 2) MPI_Isend(out, 40, MPI_CHAR, 1, 0, copy, &request);
  MPI_Comm_free(&copy);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *exchange_many(void *argument) {
  int tag = (int)(long)argument;
  REPEAT(200) {
    MPI_Request requests[2];
    int index;
    MPI_Irecv(in[tag], 1000, MPI_CHAR, 0, tag, MPI_COMM_SELF, &requests[0]);
    MPI_Issend(out, tag, MPI_CHAR, 0, tag, MPI_COMM_SELF, &requests[1]);
    REPEAT(2) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  }
  return NULL;
}

MPI_CASE_AT(threads, MPI_THREAD_MULTIPLE) {
  pthread_t threads[4];
  for (long i = 0; i < 4; i++) threads[i] = start_thread(exchange_many, (void *)(i + 1));
  for (long i = 0; i < 4; i++) join_thread(threads[i]);
}

/* One rank. The message's 4100 MiB all come from, and go to, the same few pages. */
MPI_CASE(huge) {
  enum { MIB = 1 << 20, COUNT = 4100 };
  int file = memfd_create("pages", 0);
  CHECK(ftruncate(file, 2 * 20 * MIB) == 0);
  char *buffers[2];
  for (int i = 0; i < 2; i++) {
    buffers[i] = mmap(NULL, (size_t)COUNT * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < COUNT; at += 20) {
      CHECK(mmap(buffers[i] + at * MIB, 20 * MIB, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, i * 20 * MIB) != MAP_FAILED);
    }
  }
  MPI_Datatype mebibyte, all;
  MPI_Type_contiguous(MIB, MPI_CHAR, &mebibyte);
#if MPI_VERSION >= 4
  MPI_Type_contiguous_c(COUNT, mebibyte, &all);
#else
  MPI_Type_contiguous(COUNT, mebibyte, &all);
#endif
  MPI_Type_commit(&mebibyte);
  MPI_Type_commit(&all);
  MPI_Bcast(buffers[0], 1, all, 0, WORLD);
  MPI_Sendrecv(buffers[0], COUNT, mebibyte, 0, 0, buffers[1], 1, all, 0, 0, WORLD,
               MPI_STATUS_IGNORE);
  MPI_Type_free(&mebibyte);
  MPI_Type_free(&all);
}
