#include "case.h"

#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#ifndef TAU_PROFILE
#error "programs test for TAU with this macro"
#endif

static void descend(int depth) {
  TAU_PROFILE("descend", "void (int)", TAU_USER);
  if (depth == 0) throw std::runtime_error("bottom");
  descend(depth > 0 ? depth - 1 : 0);
}

static int leave_early(bool early) {
  TAU_PROFILE("leave", "", TAU_DEFAULT);
  if (early) return 1;
  call("late");
  return 0;
}

CASE(unwinding) {
  TAU_PROFILE("main", " ", TAU_DEFAULT);
  try {
    descend(2);
  } catch (const std::exception &) {
    TAU_PROFILE("handler", "", TAU_IO);
    TAU_PROFILE_SET_GROUP_NAME("ERRORS");
  }
  leave_early(true);
  leave_early(false);
}

namespace mesh {
template <class T>
struct Grid {
  void sweep() {
    TAU_TYPE_STRING(type, TAU_CT(*this) + " void ()");
    TAU_PROFILE("sweep", type, TAU_USER);
  }
  void fill(T value) {
    (void)value;
    TAU_PROFILE("fill", CT(value), TAU_USER);
  }
};
}

CASE(templates) {
  mesh::Grid<int>().sweep();
  REPEAT(2) mesh::Grid<double>().sweep();
  mesh::Grid<float>().fill(1);
}

CASE(phases) {
  TAU_PHASE("solve", "", TAU_USER);
  REPEAT(2) {
    TAU_DYNAMIC_PHASE(std::string("step"), "", TAU_USER);
    {
      TAU_DYNAMIC_PROFILE("sweep", "void ()", TAU_USER);
    }
  }
}

CASE(strings) {
  const std::string name = "named", none;
  char buffer[] = "buffer";
  (void)buffer;
  TAU_PROFILE(name + " scope", none, TAU_USER);
  TAU_PROFILE_TIMER(timer, name + " timer", std::string("type"), TAU_GET_PROFILE_GROUP(name));
  TAU_PROFILE_START(timer);
  TAU_PROFILE_STOP(timer);
  TAU_START(name);
  TAU_STOP(name);
  TAU_START(buffer);
#if __cplusplus >= 201703L
  TAU_STOP(std::string_view("buffer and more").substr(0, 6));
#else
  TAU_STOP("buffer");
#endif
  TAU_DYNAMIC_TIMER_START(name);
  TAU_DYNAMIC_TIMER_STOP(name);
  TAU_REGISTER_EVENT(event, name);
  TAU_EVENT(event, 1);
  TAU_TRIGGER_EVENT(name, 2);
  TAU_METADATA(name, std::to_string(7));
  TAU_DISABLE_GROUP_NAME(name);
  TAU_PROFILE_START(timer);
  TAU_PROFILE_STOP(timer);
  TAU_DB_DUMP_PREFIX(name);
}

struct Job {
  TAU_MAPPING_OBJECT(timer)
  explicit Job(unsigned long key) {
    (void)key;
    TAU_MAPPING_LINK(timer, key);
  }
  void run() { TAU_MAPPING_PROFILE(timer); }
};

static void fail() { throw 1; }

CASE(mapping) {
  int sum = 0;
  TAU_MAPPING_CREATE("sort", "[small]", 1024, "JOBS", 0);
  TAU_MAPPING_CREATE(std::string("sort"), "[large]", 2048, "JOBS", 0);
  TAU_MAPPING(sum += 2, TAU_USER);
  CHECK(sum == 2);
  Job small(1024), large(2048), later(TAU_USER);
  REPEAT(2) small.run();
  later.run();
  TAU_MAPPING_PROFILE_TIMER(running, large.timer, 0);
  TAU_MAPPING_PROFILE_START(running, 0);
  try {
    TAU_MAPPING(fail(), TAU_IO);
  } catch (int) {
  }
  TAU_MAPPING_PROFILE_STOP(0);
}

CASE(allocations) {
  TAU_PROFILE("build", "", TAU_USER);
#line 10 "grid.cpp"
  double *cells = TAU_NEW(new double[100], 100 * sizeof(double));
  TAU_DELETE(delete[] cells, cells);
}

static void work() { TAU_PROFILE("work", "", TAU_USER); }

static void work_often() { REPEAT(1000) work(); }

CASE(threads) {
  std::vector<std::thread> threads;
  work();
  REPEAT(4) threads.emplace_back(work_often);
  for (auto &thread : threads) thread.join();
}

CASE(openmp) {
#ifdef _OPENMP
#pragma omp parallel num_threads(4)
#endif
  work_often();
}
