/* Its only call that waits is a jump, outside all regions. */
#include <omp.h>

static omp_lock_t lock;

__attribute__((constructor)) static void on_load(void) { omp_init_lock(&lock); }
void take(void) { omp_set_lock(&lock); }
int too_early(void) { return omp_test_lock(&lock); }
