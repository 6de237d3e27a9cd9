// MPI's C++ bindings, and a namespace like Boost's, whose functions the compiler may not inline.
#include <mpi.h>

namespace boost::mpi {
template <class T> int broadcast(T &value) { return MPI_Bcast(&value, sizeof value, MPI_BYTE, 0, MPI_COMM_WORLD) + 1; }
} // namespace boost::mpi

int main() {
  int one = 1, all = 0;
  MPI_Init(nullptr, nullptr);
  all += boost::mpi::broadcast(one); // @first
  all += boost::mpi::broadcast(one); // @second
#ifdef HAS_BINDINGS
  MPI::COMM_WORLD.Allreduce(&one, &all, 1, MPI::INT, MPI::SUM); // @binding
#endif
  return MPI_Finalize() + (all != 2);
}
