// Probes in the constructors and destructors of static and thread-local objects.
#include <TAU.h>

#include <thread>

struct Probed {
  const char *name;
  explicit Probed(const char *name) : name(name) { call(); }
  ~Probed() { call(); }
  void call() const {
    TAU_START(name);
    TAU_STOP(name);
  }
};

// Constructed before its thread's first probe, so destroyed after anything that probe set up.
struct Silent {
  ~Silent() { Probed("outlives the first probe"); }
};

static Probed global("global");

static void use_thread_locals() {
  thread_local Silent silent;
  thread_local Probed local("thread-local");
}

int main() {
  use_thread_locals();
  std::thread(use_thread_locals).join();
}
