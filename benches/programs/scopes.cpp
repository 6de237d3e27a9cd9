// scopes CASE: as probes.c, for C++'s scoped timer and for an event given by name.
#include <TAU.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>

enum { ROUNDS = 12, PER_ROUND = 100000 };

static void *leaf;

static void scoped() {
  for (int i = 0; i < PER_ROUND; i++) {
    TAU_PROFILE("leaf", "", TAU_USER);
    leaf = tauFI;
  }
}

static void triggered() {
  for (int i = 0; i < PER_ROUND; i++) TAU_TRIGGER_EVENT("message size", i % 1024);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  const bool is_scoped = std::string(argv[1]) == "scoped";
  TAU_PROFILE_SET_NODE(0);
  TAU_PROFILE("main", "", TAU_USER);
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    const auto from = std::chrono::steady_clock::now();
    is_scoped ? scoped() : triggered();
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - from;
    best = std::min(best, taken.count() / PER_ROUND);
  }
  // A library that drops calls would look fast.
  long calls = 0;
  if (is_scoped) TAU_PROFILER_GET_CALLS(leaf, &calls);
  std::printf("%f\n", best);
  return is_scoped && calls != long{ROUNDS} * PER_ROUND;
}
