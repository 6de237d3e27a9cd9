/* As a package of Python's. It counts the threads that have passed a barrier too early. */
#include <omp.h>
#include <unistd.h>

__attribute__((noinline)) void meet(void) {
#pragma omp barrier
}

int too_early(void) {
  int arrived = 0, early = 0;
#pragma omp parallel num_threads(2) reduction(+ : early)
  {
    usleep(omp_get_thread_num() * 20000);
#pragma omp atomic
    arrived++;
    meet();
    early += __atomic_load_n(&arrived, __ATOMIC_SEQ_CST) != 2 || omp_get_num_threads() != 2;
  }
  return early;
}

/* The loader's lock is held meanwhile. */
__attribute__((constructor)) static void on_load(void) { too_early(); }
