/* Prints the nanoseconds of one MPI call, for a collective, a message to oneself, and a test and a
 * wait over many requests. With a single rank, no waiting hides what a wrapper adds. */
#include <mpi.h>
#include <stdio.h>

enum { BATCHES = 20, STEPS = 20000, PENDING = 1000 };

static void collective_step(void) {
  long value = 1, total;
  MPI_Allreduce(&value, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static void message_step(void) {
  static MPI_Status *volatile ignore = MPI_STATUSES_IGNORE;
  long value = 1, received;
  MPI_Request pair[2];
  MPI_Irecv(&received, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, pair);
  MPI_Isend(&value, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, pair + 1);
  MPI_Waitall(2, pair, ignore);
}

static MPI_Request pending[PENDING];
static char places[PENDING];

static void post(int index) { MPI_Irecv(places + index, 1, MPI_CHAR, 0, index, MPI_COMM_WORLD, pending + index); }

static void test_step(void) {
  static MPI_Status *volatile ignore = MPI_STATUSES_IGNORE;
  int count, indices[PENDING];
  MPI_Testsome(PENDING, pending, &count, indices, ignore);
}

/* The last one completes, and is posted again. */
static void wait_step(void) {
  int index;
  MPI_Send("", 1, MPI_CHAR, 0, PENDING - 1, MPI_COMM_WORLD);
  MPI_Waitany(PENDING, pending, &index, MPI_STATUS_IGNORE);
  post(index);
}

static void report(void (*step)(void), int steps, int calls_in_step) {
  double quickest = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    double seconds = -MPI_Wtime();
    for (int i = 0; i < steps; i++) step();
    seconds += MPI_Wtime();
    if (batch == 0 || seconds < quickest) quickest = seconds;
  }
  printf("%f\n", quickest * 1e9 / steps / calls_in_step);
}

int main(void) {
  MPI_Init(NULL, NULL);
  report(collective_step, STEPS, 1);
  report(message_step, STEPS, 3);
  for (int index = 0; index < PENDING; index++) post(index);
  report(test_step, STEPS / 50, 1);
  report(wait_step, STEPS / 50, 1);
  for (int index = 0; index < PENDING; index++) MPI_Cancel(pending + index), MPI_Wait(pending + index, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
