#include <unistd.h>

#include <coroutine>

#define KEPT __attribute__((noinline))

volatile int sink;
static inline void poke() { sink = 1; }

KEPT void
starts_with_inlined_code()
{
  poke();
}

struct Shape {
  KEPT virtual ~Shape() { usleep(50000); }
};

KEPT int operator""_km(unsigned long long length) { return sink + length; }

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

KEPT Task produce() {
  for (int i = 0; i < 5; i++) {
    usleep(20000);
    co_await std::suspend_always{};
  }
}

int main() {
  starts_with_inlined_code();
  Shape *volatile shape = new Shape;
  delete shape;
  Task task = produce();
  for (int i = 0; i < 5; i++) task.handle.resume(), usleep(40000);
  task.handle.destroy();
  sink = 1_km;
}
