#include <TAU.h>

#include <vector>

namespace shapes {
static double area(const std::vector<double> &sides) {
  TAU_PROFILE("by hand", "", TAU_USER);
  return sides[0] * sides[1];
}
}  // namespace shapes

int main() { return shapes::area({2, 3}) != 6; }
