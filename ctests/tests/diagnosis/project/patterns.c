/* `patterns KIND sick|healthy`: a program with one flaw, or its twin without it. Two ranks, or one rank
 * with two threads. Each rank prints its own account: the seconds of the run, and those outside MPI. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define STEPS for (int step = 0; step < 100; step++)
#define WORLD MPI_COMM_WORLD

static int rank, is_sick, has_mpi;
static double worked, value, sum;

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static inline __attribute__((always_inline)) void work(double milliseconds) {
  double start = seconds(CLOCK_MONOTONIC), end = seconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds / 1e3;
  do
    for (volatile int turn = 0; turn < 10000; turn++) continue;
  while (seconds(CLOCK_THREAD_CPUTIME_ID) < end);
  if (has_mpi) worked += seconds(CLOCK_MONOTONIC) - start;
}

APART static void assemble(double milliseconds) { work(milliseconds); }
APART static void solve(double milliseconds) { work(milliseconds); }
APART static void summarise(double milliseconds) { work(milliseconds); }

static void slow_rank(void) {
  STEPS {
    assemble(is_sick && rank == 1 ? 4 : 1);
    solve(2);
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* slow_rank */
  }
}

static void lone_work(void) {
  STEPS {
    solve(2);
    if (rank == 0 || !is_sick) summarise(is_sick ? 3 : 1.5);
    MPI_Bcast(&value, 1, MPI_DOUBLE, 0, WORLD); /* lone_work */
  }
}

static void moving_imbalance(void) {
  STEPS {
    solve(!is_sick ? 3 : step % 2 == rank ? 4 : 2);
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* moving_imbalance */
  }
}

static void late_sender(void) {
  STEPS {
    if (rank == 0 && is_sick) solve(2);
    if (rank == 0) MPI_Send(&value, 1, MPI_DOUBLE, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE); /* late_sender */
    if (rank == 1 || !is_sick) solve(2);
    MPI_Barrier(WORLD);
  }
}

static void late_receiver(void) {
  MPI_Request request;
  STEPS {
    if (rank == 1 && is_sick) solve(2);
    if (rank == 0) MPI_Issend(&value, 1, MPI_DOUBLE, 1, 0, WORLD, &request);
    if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE); /* late_receiver */
    if (rank == 1) MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 0 || !is_sick) solve(2);
    MPI_Barrier(WORLD);
  }
}

static void exchange(int count, int times) {
  static double out[1 << 21], in[1 << 21];
  for (int time = 0; time < times; time++)
    MPI_Sendrecv(out, count, MPI_DOUBLE, !rank, 0, in, count, MPI_DOUBLE, !rank, 0, WORLD, MPI_STATUS_IGNORE); /* small_messages large_transfers */
}

static void small_messages(void) {
  STEPS {
    solve(2);
    is_sick ? exchange(1, 5000) : exchange(5000, 1);
  }
}

static void large_transfers(void) {
  STEPS {
    solve(2);
    is_sick ? exchange(1 << 21, 2) : exchange(1 << 10, 1);
  }
}

static void *work_in_thread(void *unused) {
  STEPS solve(2);
  return unused;
}

/* They have ended when the profile is written. */
static void crowded_threads(void) {
  pthread_t threads[2];
  for (int one = 0; one < 2; one++) pthread_create(&threads[one], NULL, work_in_thread, NULL);
  for (int one = 0; one < 2; one++) pthread_join(threads[one], NULL);
}

static void shared_cores(void) {
  if (has_mpi) STEPS solve(2);
  has_mpi ? (void)MPI_Barrier(WORLD) : crowded_threads();
}

static void uneven_region(void) {
  STEPS {
#pragma omp parallel num_threads(2) /* uneven_region */
    solve(!is_sick ? 3 : omp_get_thread_num() == 1 ? 4 : 2);
  }
}

static void serial_part(void) {
  STEPS {
    if (is_sick) summarise(2);
#pragma omp parallel num_threads(2)
    solve(is_sick ? 2 : 3);
  }
}

static void openmp_waits(void) {
#pragma omp parallel num_threads(2) /* openmp_waits */
  STEPS {
    if (!is_sick) solve(2);
#pragma omp critical
    solve(is_sick ? 2 : 0);
#pragma omp barrier
  }
}

static void rare_long_call(void) {
  STEPS {
#pragma omp parallel num_threads(2) /* rare_long_call */
    solve(is_sick && step == 60 ? 200 : 2);
  }
}

APART static void save(int file, size_t size, int times) {
  static char block[1 << 22];
  for (int time = 0; time < times; time++)
    if (pwrite(file, block, size, 0) < 0) abort();
}

static void output(size_t size, int times) {
  int file = open("out.dat", O_WRONLY | O_CREAT, 0600);
  STEPS {
    solve(2);
    save(file, size, times);
  }
  close(file);
}

static void small_io(void) { is_sick ? output(8, 4000) : output(8 * 4000, 1); }
static void slow_io(void) { is_sick ? output(1 << 22, 10) : output(1 << 14, 1); }

#define KIND(name) {#name, name}
static const struct {
  const char *name;
  void (*run)(void);
} kinds[] = {
    KIND(slow_rank),      KIND(lone_work),       KIND(moving_imbalance), KIND(late_sender),   KIND(late_receiver),
    KIND(small_messages), KIND(large_transfers), KIND(shared_cores),     KIND(uneven_region), KIND(serial_part),
    KIND(openmp_waits),   KIND(rare_long_call),  KIND(small_io),         KIND(slow_io),
};

int main(int argc, char **argv) {
  has_mpi = getenv("PMI_RANK") || getenv("OMPI_COMM_WORLD_RANK");
  if (argc != 3) return 2;
  is_sick = strcmp(argv[2], "sick") == 0;
  if (has_mpi) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
  }
  double start = seconds(CLOCK_MONOTONIC);
  for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
    if (strcmp(argv[1], kinds[kind].name) == 0) kinds[kind].run();
  printf("%d %f %f\n", rank, seconds(CLOCK_MONOTONIC) - start, worked);
  return has_mpi ? MPI_Finalize() : 0;
}
