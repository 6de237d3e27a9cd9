// A program, or with -shared a module for host.c.
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <new>

struct alignas(256) Wide {
  char bytes[512];
};

static volatile std::size_t too_much = PTRDIFF_MAX;
static int handler_calls;

template <typename T> static T *opaque(T *block) {
  T *volatile copy = block;
  return copy;
}

// It keeps 1,000,000 bytes in four blocks, and frees as many more.
extern "C" __attribute__((noipa)) int keep() {
  for (bool frees : {true, false}) {
    auto *one = opaque(new long), *many = opaque(new long[100000]);
    char *quiet = opaque(new (std::nothrow) char[199480]);
    Wide *wide = opaque(new Wide);
    if (std::uintptr_t(wide) % 256 != 0) return 1;
    if (frees) delete one, delete[] many, delete[] quiet, delete wide;
  }
  return 0;
}

extern "C" int operate() {
  if (keep()) return 1;
  if (opaque(new (std::nothrow) char[too_much])) return 2;
  std::set_new_handler([] { handler_calls++, std::set_new_handler(nullptr); });
  try {
    opaque(new char[too_much]);
  } catch (const std::bad_alloc &) {
    return handler_calls == 1 ? 0 : 3;
  }
  return 4;
}

int main() { return operate(); }
