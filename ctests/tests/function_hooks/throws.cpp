#define APART __attribute__((noinline))
static volatile int sink;
namespace mesh {
template <typename T> APART void refine(T depth) {
  if (depth == 0 && sink >= 0) throw 1;
  if (depth > 0) refine(depth - 1);
  sink = 2;
}
struct Grid {
  APART void repair(double) const { sink = 1; }
};
}  // namespace mesh

int main() {
  for (int i = 0; i < 3; i++) {
    try {
      mesh::refine(2);
    } catch (int) {
      mesh::Grid().repair(0.5);
    }
  }
}
