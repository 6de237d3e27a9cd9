/* Two ranks: one-sided calls, and what MPI 4 has added. */
#include "mpi_case.h"

static int out[1000], in[1000];

/* The window's ranks are the world's in reverse. */
MPI_CASE(one_sided) {
  MPI_Comm reversed;
  MPI_Win window;
  MPI_Request requests[2];
  int *memory, other = rank;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, reversed, &memory, &window);
  MPI_Win_lock_all(0, window);
  MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, window);
  MPI_Put(out, 9, MPI_INT, MPI_PROC_NULL, 0, 9, MPI_INT, window);
  MPI_Accumulate(out, 2, MPI_INT, other, 10, 2, MPI_INT, MPI_SUM, window);
  MPI_Get(in, 3, MPI_INT, other, 20, 3, MPI_INT, window);
  MPI_Get_accumulate(out, 4, MPI_INT, in + 10, 4, MPI_INT, other, 30, 4, MPI_INT, MPI_SUM, window);
  MPI_Get_accumulate(out, 5, MPI_INT, in + 20, 5, MPI_INT, other, 40, 5, MPI_INT, MPI_NO_OP, window);
  MPI_Fetch_and_op(out, in + 30, MPI_SHORT, other, 50, MPI_SUM, window);
  MPI_Compare_and_swap(out, out + 1, in + 40, MPI_INT, other, 60, window);
  MPI_Rput(out, 6, MPI_INT, other, 70, 6, MPI_INT, window, requests);
  MPI_Rget(in + 50, 7, MPI_INT, other, 80, 7, MPI_INT, window, requests + 1);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  MPI_Comm_free(&reversed);
}

/* Each thread waits for its receives among requests that are never done, while the other's sends and
 * receives take the handles that it frees. */
static void *exchange(void *tag) {
  int own = (int)(long)tag, arrived[2], index;
  MPI_Request requests[3];
  MPI_Irecv(arrived + 1, 1, MPI_INT, rank, 99, WORLD, requests + 2);
  REPEAT(5000) {
    MPI_Irecv(arrived, 1, MPI_INT, rank, own, WORLD, requests);
    MPI_Issend(&own, 1, MPI_INT, rank, own, WORLD, requests + 1);
    for (int done = 0; done < 2; done++) MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
  }
  MPI_Cancel(requests + 2);
  MPI_Wait(requests + 2, MPI_STATUS_IGNORE);
  return NULL;
}

MPI_CASE_AT(concurrent, MPI_THREAD_MULTIPLE) {
  pthread_t other = start_thread(exchange, (void *)1);
  exchange(NULL);
  join_thread(other);
}

MPI_CASE(collectives) {
  MPI_Comm alone, reversed;
  MPI_Request request;
  MPI_Comm_split(WORLD, rank, 0, &alone);
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Barrier(WORLD);
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, alone);
  MPI_Ibcast(in, 1, MPI_INT, 0, reversed, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&alone);
  MPI_Comm_free(&reversed);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
MPI_CASE(exchanges) {
  MPI_Request requests[2];
  MPI_Isendrecv(out, 3, MPI_INT, 1 - rank, 0, in, 3, MPI_INT, 1 - rank, 0, WORLD, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Isendrecv_replace(in, 5, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Psend_init(out, 4, 10, MPI_INT, 1 - rank, 0, WORLD, MPI_INFO_NULL, requests);
  MPI_Precv_init(in, 4, 10, MPI_INT, 1 - rank, 0, WORLD, MPI_INFO_NULL, requests + 1);
  REPEAT(2) {
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 3, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  REPEAT(2) MPI_Request_free(requests + repeat);
}

CASE(only_a_session) {
  MPI_Session session;
  MPI_Group all, reversed;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
  MPI_Group_incl(all, 2, (int[]){1, 0}, &reversed);
  MPI_Comm_create_from_group(reversed, "reversed", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Sendrecv(out, 10, MPI_INT, 1 - rank, 0, in, 99, MPI_INT, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  MPI_Group_free(&reversed);
  MPI_Group_free(&all);
  MPI_Session_finalize(&session);
}
#endif

#if MPI_VERSION >= 4
/* A broadcast to nobody touches no memory. */
MPI_CASE(large_counts) {
  MPI_Request requests[2];
  MPI_Irecv_c(in, 1000, MPI_INT, 1 - rank, 0, WORLD, requests);
  MPI_Isend_c(out, 7, MPI_INT, 1 - rank, 0, WORLD, requests + 1);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Bcast_c(out, (1LL << 32) + 3, MPI_SHORT, 0, MPI_COMM_SELF);
}
#endif
