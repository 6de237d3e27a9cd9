/* What GCC made of a region before version 4.9. */
#include <stddef.h>

void GOMP_parallel_start(void (*)(void *), void *, unsigned);
void GOMP_parallel_end(void);

static void body(void *count) { __atomic_add_fetch((int *)count, 1, __ATOMIC_SEQ_CST); }

int main(void) {
  int count = 0;
  GOMP_parallel_start(body, &count, 3);
  body(&count);
  GOMP_parallel_end();
  return count != 3;
}
