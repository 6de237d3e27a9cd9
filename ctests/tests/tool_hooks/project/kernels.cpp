#include <Kokkos_Core.hpp>

int main(int argc, char **argv) {
  Kokkos::initialize(argc, argv);
  int sum = 0;
  Kokkos::Profiling::pushRegion("solve");
  for (int i = 0; i < 3; i++) Kokkos::parallel_for("fill", 10, [](int) {});
  Kokkos::parallel_reduce("sum", 10, [](int i, int &part) { part += i; }, sum);
  Kokkos::Profiling::popRegion();
  Kokkos::parallel_scan("offsets", 10, [](int i, int &part, bool) { part += i; });
  Kokkos::finalize();
  return sum != 45;
}
