/* Two ranks, and errors. What a case prints must be the same with the library and without. */
#include "mpi_case.h"

#include <setjmp.h>
#include <signal.h>

static char out[100], in[100];

static void print_class(const char *what, int code) {
  MPI_Error_class(code, &code);
  printf("%s %d\n", what, code);
}

/* Rank 1 has room for a tenth of the message. */
static int truncate_in(MPI_Comm comm, int is_persistent, MPI_Status *statuses) {
  MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  if (rank == 0) return MPI_Send(out, 100, MPI_BYTE, 1, 0, comm) + MPI_Barrier(comm);
  if (is_persistent) MPI_Recv_init(in, 10, MPI_BYTE, 0, 0, comm, requests + 1);
  if (is_persistent) MPI_Start(requests + 1);
  MPI_Barrier(comm);
  if (is_persistent) return MPI_Waitall(2, requests, statuses); /* @persistent */
  return MPI_Recv(in, 10, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE); /* @blocking */
}

static void fail(void) {
  MPI_Comm comm;
  MPI_Comm_dup(WORLD, &comm);
  if (strcmp(case_argv[1], "again") == 0) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  }
  if (strcmp(case_argv[1], "local") == 0 && rank == 1) CHECK(MPI_Type_size(MPI_DATATYPE_NULL, &size) > 99); /* @local */
  truncate_in(comm, strcmp(case_argv[1], "persistent") == 0, MPI_STATUSES_IGNORE);
  MPI_Barrier(WORLD);
}

MPI_CASE(fatal) { fail(); }

/* MPICH runs the handler with its lock held. */
MPI_CASE_AT(fatal_among_threads, MPI_THREAD_MULTIPLE) { fail(); }

MPI_CASE(returned) {
  MPI_Status statuses[2];
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  int codes[] = {truncate_in(WORLD, 0, NULL), 0, 0};
  codes[1] = truncate_in(WORLD, 1, MPI_STATUSES_IGNORE);
  codes[2] = truncate_in(WORLD, 1, statuses);
  REPEAT(3 * rank) print_class("truncated", codes[repeat]);
}

static void print_handler(const char *what, MPI_Errhandler handler) {
  printf("%s %d %d\n", what, handler == MPI_ERRORS_ARE_FATAL, handler == MPI_ERRORS_RETURN);
  MPI_Errhandler_free(&handler);
}

/* One rank. The errors of `early` are fatal by the standard, and MPICH may return them. */
MPI_CASE(handlers) {
  MPI_Errhandler handler;
  MPI_Comm early;
  MPI_Win window;
  void *memory;
  setvbuf(stdout, NULL, _IONBF, 0);
  MPI_Comm_dup(WORLD, &early);
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &memory, &window);
  REPEAT(50) MPI_Comm_get_errhandler(early, &handler), print_handler("inherited", handler);
  MPI_Win_get_errhandler(window, &handler), print_handler("window", handler);
  MPI_Comm_get_errhandler(MPI_COMM_SELF, &handler), print_handler("self", handler);
  MPI_Win_set_errhandler(window, MPI_ERRORS_ARE_FATAL);
  MPI_Win_get_errhandler(window, &handler), print_handler("set", handler);
  if (case_argc > 1) MPI_Comm_set_errhandler(MPI_COMM_SELF, strcmp(case_argv[1], "self") ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
  if (case_argc > 2) print_class("only self", MPI_Send(out, 1, MPI_BYTE, 99, 0, early));
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_get_errhandler(WORLD, &handler), print_handler("returns", handler);
  print_class("world", MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD));
  MPI_Win_free(&window);
  print_class("early", MPI_Send(out, 1, MPI_BYTE, 99, 0, early));
  MPI_Comm_free(&early);
}

/* Each file borrows the default handler. */
MPI_CASE(files) {
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  REPEAT(5) {
    MPI_File file;
    MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_close(&file);
  }
}

/* Nothing but the abort itself is recorded of it. */
MPI_CASE(aborts) { MPI_Abort(WORLD, 3); }

/* Rank 0 does what a launcher may do, once rank 1 has failed and lingers. */
MPI_CASE(terminated) {
  int pid = getpid();
  MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
  if (rank == 1 && strcmp(case_argv[1], "abort") == 0) MPI_Abort(WORLD, 3);
  if (rank == 1) MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD); /* @lingers */
  while (access("profile.1.0.0", F_OK) != 0) usleep(1000);
  kill(pid, SIGTERM);
  MPI_Barrier(WORLD);
}

static jmp_buf failed;

static void jump(MPI_Comm *comm, int *error, ...) {
  (void)comm, (void)error;
  longjmp(failed, 1);
}

static void end_thread(MPI_Comm *comm, int *error, ...) {
  (void)comm, (void)error;
  pthread_exit(NULL);
}

static void clean_up(void *name) { call(name); }

static void *send_wrongly(void *unused) {
  pthread_cleanup_push(clean_up, "after");
  MPI_Send(out, 1, MPI_BYTE, 99, 0, MPI_COMM_SELF);
  pthread_cleanup_pop(0);
  return unused;
}

MPI_CASE_AT(thread_ends, MPI_THREAD_SERIALIZED) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(end_thread, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  join_thread(start_thread(send_wrongly, NULL));
}

__attribute__((noinline)) static int from_deeper(void) {
  volatile char untouched[5000];
  untouched[0] = 0;
  return MPI_Barrier(WORLD) + untouched[0];
}

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
  MPI_Reduce_local(from, to, *count, *type, MPI_SUM);
}

MPI_CASE(jumps) {
  MPI_Errhandler handler;
  MPI_Op operation;
  MPI_Comm_create_errhandler(jump, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (!setjmp(failed)) MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD);
  usleep(300000);
  REPEAT(10) MPI_Barrier(WORLD);
  if (!setjmp(failed)) MPI_Send(out, 1, MPI_BYTE, 99, 0, WORLD);
  REPEAT(10) from_deeper();
  MPI_Op_create(add, 1, &operation);
  MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, operation, WORLD);
  CHECK(size == 4);
}
