// A blast wave in a box, with tracer particles, written as simulations in C++ are: small value types,
// accessors, templates and lambdas that cost nothing once they are inlined. Prints a checksum.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

template <class T, int N> struct Tuple {
  std::array<T, N> parts{};
  T &operator[](int index) { return parts[index]; }
  const T &operator[](int index) const { return parts[index]; }
};

template <class T, int N> Tuple<T, N> operator+(Tuple<T, N> a, const Tuple<T, N> &b) {
  for (int i = 0; i < N; i++) a[i] += b[i];
  return a;
}
template <class T, int N> Tuple<T, N> operator*(T factor, Tuple<T, N> a) {
  for (int i = 0; i < N; i++) a[i] *= factor;
  return a;
}
template <class T, int N> Tuple<T, N> operator-(const Tuple<T, N> &a, const Tuple<T, N> &b) {
  return a + T(-1) * b;
}

using Point = Tuple<double, 2>;
// Density, two momenta and energy.
using State = Tuple<double, 4>;

struct IdealGas {
  double gamma = 1.4;
  static double density(const State &s) { return s[0]; }
  static double velocity(const State &s, int axis) { return s[1 + axis] / density(s); }
  double pressure(const State &s) const {
    return (gamma - 1) * (s[3] - 0.5 * (s[1] * velocity(s, 0) + s[2] * velocity(s, 1)));
  }
  double fastest_wave(const State &s, int axis) const {
    return std::abs(velocity(s, axis)) + std::sqrt(gamma * pressure(s) / density(s));
  }
};

// A square of cells, with a ring of ghost cells around it.
template <class T> class Field {
public:
  explicit Field(int size) : size_(size), cells_((size + 2) * (size + 2)) {}
  int size() const { return size_; }
  T &operator()(int x, int y) { return cells_[index(x, y)]; }
  const T &operator()(int x, int y) const { return cells_[index(x, y)]; }
  template <class Visit> void each(Visit visit) const {
    for (int y = 0; y < size_; y++)
      for (int x = 0; x < size_; x++) visit(x, y);
  }

private:
  int index(int x, int y) const { return (y + 1) * (size_ + 2) + x + 1; }
  int size_;
  std::vector<T> cells_;
};

struct Stage {
  virtual ~Stage() = default;
  virtual void advance(Field<State> &field, double step) = 0;
};

struct Walls : Stage {
  void advance(Field<State> &field, double) override {
    auto mirrored = [](State s, int axis) {
      s[1 + axis] = -s[1 + axis];
      return s;
    };
    for (int i = 0, n = field.size(); i < n; i++) {
      field(-1, i) = mirrored(field(0, i), 0);
      field(n, i) = mirrored(field(n - 1, i), 0);
      field(i, -1) = mirrored(field(i, 0), 1);
      field(i, n) = mirrored(field(i, n - 1), 1);
    }
  }
};

template <class Gas, int Axis> class Sweep : public Stage {
public:
  explicit Sweep(int size) : fluxes_(size) {}
  void advance(Field<State> &field, double step) override {
    constexpr int right = Axis == 0, up = Axis == 1;
    for (int y = 0; y < field.size() + up; y++)
      for (int x = 0; x < field.size() + right; x++) fluxes_(x, y) = between(field(x - right, y - up), field(x, y));
    field.each([&](int x, int y) { field(x, y) = field(x, y) + step * (fluxes_(x, y) - fluxes_(x + right, y + up)); });
  }

private:
  State flux(const State &s) const {
    State result = gas_.velocity(s, Axis) * s;
    result[1 + Axis] += gas_.pressure(s);
    result[3] += gas_.pressure(s) * gas_.velocity(s, Axis);
    return result;
  }
  State between(const State &a, const State &b) const {
    double wave = std::max(gas_.fastest_wave(a, Axis), gas_.fastest_wave(b, Axis));
    return 0.5 * (flux(a) + flux(b) - wave * (b - a));
  }
  Gas gas_;
  Field<State> fluxes_;
};

class Tracers : public Stage {
public:
  Tracers(int count, int size) : points_(count) {
    std::mt19937 random;
    std::uniform_real_distribution<double> place(0, size);
    for (Point &point : points_) point = {{place(random), place(random)}};
  }
  void advance(Field<State> &field, double step) override {
    for (Point &point : points_) {
      const State &cell = field(int(point[0]), int(point[1]));
      for (int axis : {0, 1})
        point[axis] = std::clamp(point[axis] + step * IdealGas::velocity(cell, axis), 0.0, field.size() - 1e-9);
    }
    if (steps_++ % 20 == 0)
      std::sort(points_.begin(), points_.end(), [](const Point &a, const Point &b) { return a[1] < b[1]; });
  }

private:
  std::vector<Point> points_;
  int steps_ = 0;
};

static double stable_step(const Field<State> &field) {
  double fastest = 0;
  field.each([&](int x, int y) {
    for (int axis : {0, 1}) fastest = std::max(fastest, IdealGas().fastest_wave(field(x, y), axis));
  });
  return 0.4 / fastest;
}

int main() {
  constexpr int size = 160;
  Field<State> field(size);
  field.each([&](int x, int y) { field(x, y) = {{1, 0, 0, std::hypot(x - 60, y - 70) < 12 ? 25.0 : 0.25}}; });
  std::vector<std::unique_ptr<Stage>> stages;
  stages.push_back(std::make_unique<Walls>());
  stages.push_back(std::make_unique<Sweep<IdealGas, 0>>(size));
  stages.push_back(std::make_unique<Walls>());
  stages.push_back(std::make_unique<Sweep<IdealGas, 1>>(size));
  stages.push_back(std::make_unique<Tracers>(10000, size));
  for (int turn = 0; turn < 1000; turn++) {
    double step = stable_step(field);
    for (auto &stage : stages) stage->advance(field, step);
  }
  double sum = 0;
  field.each([&](int x, int y) { sum += x * field(x, y)[3]; });
  std::printf("%.17g\n", sum);
}
