/* Steady heat flow in a square plate, by conjugate gradients on two threads.
 *
 * The plate's edges are held at zero and its middle is heated. The program shows timers by
 * handle and by name, phases, events and metadata. Without -DPROFILING_ON it needs no library. */
#include <TAU.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

enum { SIDE = 256, STRIDE = SIDE + 2, CELLS = STRIDE * STRIDE, THREADS = 2, MAX_ITERATIONS = 2000 };
static const double TOLERANCE = 1e-8;

/* Each field has a border of cells that stay zero. */
static double temperature[CELLS], residual[CELLS], direction[CELLS], product[CELLS];
static double partial_sums[THREADS];
static pthread_barrier_t barrier;

/* One thread's share of the plate. */
typedef struct {
  int id, first_row, end_row, iterations;
} Strip;

#define FOR_EACH_CELL(cell, strip)                                \
  for (int row = (strip)->first_row; row < (strip)->end_row; row++) \
    for (int cell = row * STRIDE + 1; cell <= row * STRIDE + SIDE; cell++)

static void wait_for_others(void) {
  TAU_START("barrier");
  pthread_barrier_wait(&barrier);
  TAU_STOP("barrier");
}

static double dot(const Strip *strip, const double *a, const double *b) {
  TAU_PROFILE_TIMER(timer, "dot", "", TAU_USER);
  TAU_PROFILE_START(timer);
  double sum = 0;
  FOR_EACH_CELL(cell, strip) sum += a[cell] * b[cell];
  partial_sums[strip->id] = sum;
  wait_for_others();
  sum = 0;
  for (int id = 0; id < THREADS; id++) sum += partial_sums[id];
  wait_for_others();
  TAU_PROFILE_STOP(timer);
  return sum;
}

static void apply_laplacian(const Strip *strip, const double *in, double *out) {
  TAU_PROFILE_TIMER(timer, "laplacian", "", TAU_USER);
  TAU_PROFILE_START(timer);
  wait_for_others(); /* The stencil reads the neighbouring strips' rows. */
  FOR_EACH_CELL(cell, strip)
    out[cell] = 4 * in[cell] - in[cell - 1] - in[cell + 1] - in[cell - STRIDE] - in[cell + STRIDE];
  TAU_PROFILE_STOP(timer);
}

/* y = a x + b y */
static void combine(const Strip *strip, double a, const double *x, double b, double *y) {
  TAU_PROFILE_TIMER(timer, "combine", "", TAU_USER);
  TAU_PROFILE_START(timer);
  FOR_EACH_CELL(cell, strip) y[cell] = a * x[cell] + b * y[cell];
  TAU_PROFILE_STOP(timer);
}

static void set_up(const Strip *strip) {
  TAU_STATIC_PHASE_START("set up");
  FOR_EACH_CELL(cell, strip) {
    double x = (cell % STRIDE) / (SIDE + 1.0) - 0.5, y = row / (SIDE + 1.0) - 0.5;
    residual[cell] = direction[cell] = exp(-50 * (x * x + y * y)) / SIDE;
  }
  TAU_STATIC_PHASE_STOP("set up");
}

static void solve(Strip *strip) {
  TAU_REGISTER_EVENT(convergence, "Relative residual");
  TAU_STATIC_PHASE_START("solve");
  double initial = dot(strip, residual, residual), current = initial;
  while (sqrt(current / initial) > TOLERANCE && strip->iterations < MAX_ITERATIONS) {
    apply_laplacian(strip, direction, product);
    double step = current / dot(strip, direction, product), previous = current;
    combine(strip, step, direction, 1, temperature);
    combine(strip, -step, product, 1, residual);
    current = dot(strip, residual, residual);
    combine(strip, 1, residual, current / previous, direction);
    strip->iterations++;
    if (strip->id == 0) {
      TAU_EVENT(convergence, sqrt(current / initial));
    }
  }
  TAU_STATIC_PHASE_STOP("solve");
}

static void *work(void *strip) {
  set_up(strip);
  solve(strip);
  return NULL;
}

int main(void) {
  Strip strips[THREADS];
  pthread_t threads[THREADS];
  TAU_METADATA("Solver", "conjugate gradients");
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int id = 0; id < THREADS; id++)
    strips[id] = (Strip){id, 1 + SIDE * id / THREADS, 1 + SIDE * (id + 1) / THREADS, 0};
  for (int id = 1; id < THREADS; id++) {
    if (pthread_create(&threads[id], NULL, work, &strips[id]) != 0) {
      fputs("heat: cannot start a thread\n", stderr);
      return 1;
    }
  }
  work(&strips[0]);
  for (int id = 1; id < THREADS; id++) pthread_join(threads[id], NULL);
  TAU_TRACK_MEMORY_HERE();

  printf("%d x %d cells, %d iterations, temperature %.4f at the centre\n\n", SIDE, SIDE,
         strips[0].iterations, temperature[SIDE / 2 * STRIDE + SIDE / 2]);
  TAU_REPORT_STATISTICS();
  return strips[0].iterations < MAX_ITERATIONS ? 0 : 1;
}
