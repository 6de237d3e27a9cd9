/* Known numbers of page faults. */
#include <sys/mman.h>

static inline char *fresh_pages(long pages) {
  long bytes = pages * sysconf(_SC_PAGESIZE);
  char *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(block != MAP_FAILED);
  madvise(block, bytes, MADV_NOHUGEPAGE);
  return block;
}

/* Causes one page fault for each page. */
static inline void fault(long pages) {
  long size = sysconf(_SC_PAGESIZE);
  volatile char *block = fresh_pages(pages);
  for (long page = 0; page < pages; page++) block[page * size] = 1;
  munmap((void *)block, pages * size);
}

static inline void timed_faults(const char *timer, long pages) {
  TAU_START(timer);
  fault(pages);
  TAU_STOP(timer);
}

static inline void burn_cpu_us(double microseconds) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  while ((now.tv_sec - start.tv_sec) * 1e6 + (now.tv_nsec - start.tv_nsec) / 1e3 < microseconds);
}
