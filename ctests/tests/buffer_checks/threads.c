/* Threads of one rank pass messages round a ring, so that each one's calls fill the others' pending buffers.
 * Prints the errors of that, and then those of one bug made twice. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/memcheck.h>

#define THREADS 3

static void *exchange(void *argument) {
  int me = (int)(long)argument, next = (me + 1) % THREADS;
  int *in = malloc(sizeof *in), *out = malloc(sizeof *out);
  for (*out = 0; *out < 30; ++*out) {
    MPI_Request requests[2];
    MPI_Irecv(in, 1, MPI_INT, 0, me, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1, MPI_INT, 0, next, MPI_COMM_WORLD, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    if (*in != *out) abort();
  }
  free(in), free(out);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  int level, sent = 1, received;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  int before = VALGRIND_COUNT_ERRORS;
  for (long index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, exchange, (void *)index);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  printf("%d ", VALGRIND_COUNT_ERRORS - before);

  MPI_Request request;
  for (volatile int round = 0; round < 2; round++) {
    MPI_Isend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    sent++;
    MPI_Recv(&received, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  printf("%d\n", VALGRIND_COUNT_ERRORS - before);
  return MPI_Finalize();
}
