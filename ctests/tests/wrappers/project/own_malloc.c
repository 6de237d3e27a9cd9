/* The least that takes the place of glibc's allocator. */
#include <stdatomic.h>
#include <string.h>

static _Alignas(16) char heap[1 << 26];
static atomic_size_t used;

static void *take(size_t bytes) { return heap + atomic_fetch_add(&used, (bytes + 16) & ~(size_t)15); }

void *malloc(size_t bytes) { return take(bytes); }
void *calloc(size_t count, size_t bytes) { return take(count * bytes); }
void *realloc(void *old, size_t bytes) { return old ? memmove(take(bytes), old, bytes) : take(bytes); }
void free(void *block) { (void)block; }

int main(void) { return 0; }
