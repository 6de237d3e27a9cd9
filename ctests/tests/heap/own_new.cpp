// A module for host.c, with operators of its own.
#include <cstdlib>

static int calls;

void *operator new(std::size_t bytes) { return calls++, std::malloc(bytes); }
void operator delete(void *block, std::size_t) noexcept { calls++, std::free(block); }
void operator delete(void *block) noexcept { calls++, std::free(block); }

extern "C" int operate() {
  long *volatile block = new long;
  delete block;
  return calls != 2;
}
