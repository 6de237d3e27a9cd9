#include <string>
#include <vector>

template <typename T, int N> struct Particles {
  std::vector<T> positions = std::vector<T>(N, 1);
  T &x(int index) { return positions[index]; }
  T flux(int index) { return x(index) *= 3; }
};

inline __attribute__((always_inline)) int twice(int count) { return 2 * count; }

int main(int count, char **words) {
  Particles<long, 4> particles;
  long sum = 0;
  for (int i = 0; i < twice(count); i++) sum += particles.flux(i);
  return sum != 6 || (std::string(words[0]) + "!").empty();
}
