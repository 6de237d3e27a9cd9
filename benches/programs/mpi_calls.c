/* Prints the nanoseconds of one MPI call, for a collective and for a message to oneself. With a
 * single rank, no waiting hides what a wrapper adds. */
#include <mpi.h>
#include <stdio.h>

enum { BATCHES = 20, STEPS = 20000 };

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

static void report(void (*step)(void), int calls_in_step) {
  double quickest = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    double seconds = -MPI_Wtime();
    for (int i = 0; i < STEPS; i++) step();
    seconds += MPI_Wtime();
    if (batch == 0 || seconds < quickest) quickest = seconds;
  }
  printf("%f\n", quickest * 1e9 / STEPS / calls_in_step);
}

int main(void) {
  MPI_Init(NULL, NULL);
  report(collective_step, 1);
  report(message_step, 3);
  return MPI_Finalize();
}
