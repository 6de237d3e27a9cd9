/* A program that profiles its own allocator. */
#include <TAU.h>
#include <pthread.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);

static void *measured(void *block, size_t size) {
  TAU_REGISTER_EVENT(bytes, "bytes");
  TAU_START("allocate");
  TAU_EVENT(bytes, size);
  TAU_STOP("allocate");
  return block;
}

void *malloc(size_t size) { return measured(__libc_malloc(size), size); }
void *calloc(size_t count, size_t size) { return measured(__libc_calloc(count, size), count * size); }
void *realloc(void *block, size_t size) { return measured(__libc_realloc(block, size), size); }

void free(void *block) {
  TAU_START("free");
  __libc_free(block);
  TAU_STOP("free");
}

static void *work(void *unused) {
  TAU_START("work");
  for (int i = 0; i < 10; i++) {
    void *volatile block = malloc(100);
    free(block);
  }
  TAU_STOP("work");
  TAU_DB_DUMP();
  return unused;
}

int main(void) {
  pthread_t thread;
  work(NULL);
  return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
