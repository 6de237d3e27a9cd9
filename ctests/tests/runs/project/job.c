/* job NAME CALLS [THREADS]: each thread calls the timer NAME so often.
 *
 * NODE    the number that it gives itself, after its first probe
 * HOLD    a file: after half of its calls it makes HOLD.up, and waits until HOLD is there
 * NAP     microseconds that it sleeps after half of its calls
 * DUMPS   makes it write dumps and snapshots before and after that
 * STATUS  its exit status */
#include <TAU.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static const char *name;
static long calls;

static int number(const char *setting) { return getenv(setting) ? atoi(getenv(setting)) : 0; }

static void *work(void *count) {
  for (long done = 0; done < (long)count; done++) {
    TAU_START(name);
    TAU_STOP(name);
  }
  return NULL;
}

static void dump(void) {
  if (!getenv("DUMPS")) return;
  TAU_PROFILE_SNAPSHOT(name);
  TAU_DB_DUMP();
  TAU_DB_DUMP_PREFIX("mine");
  TAU_DUMP_FUNC_NAMES();
}

static void hold(const char *file) {
  char up[256];
  snprintf(up, sizeof up, "%s.up", file);
  fclose(fopen(up, "w"));
  while (access(file, F_OK) != 0) usleep(2000);
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  name = argv[1];
  calls = atol(argv[2]);
  work((void *)(calls / 2));
  if (getenv("NODE")) TAU_PROFILE_SET_NODE(number("NODE"));
  dump();
  if (getenv("HOLD")) hold(getenv("HOLD"));
  usleep(number("NAP"));
  work((void *)(calls - calls / 2));
  dump();
  for (int thread = 1; argc > 3 && thread < atoi(argv[3]); thread++) {
    pthread_t other;
    pthread_create(&other, NULL, work, (void *)calls);
    pthread_join(other, NULL);
  }
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return number("STATUS");
}
