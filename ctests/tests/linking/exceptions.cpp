// A host that unwinds, with the same support routines that the archive uses.
#include <TAU.h>

#include <stdexcept>

struct Scope {
  Scope() { TAU_START("scope"); }
  ~Scope() { TAU_STOP("scope"); }
};

int main() {
  try {
    Scope scope;
    throw std::runtime_error("thrown");
  } catch (const std::runtime_error &) {
    return 0;
  }
  return 1;
}
