// Exceptions that leave instrumented functions, one of them by way of a tail call into a library.
#include <TAU.h>
#include <unistd.h>

#include <stdexcept>
#include <string>

#define APART __attribute__((noinline))

APART static void erase_from(std::string &text) { text.replace(text.size() + 1, 1, text.data(), 1); }
APART static int convert(const std::string &text) { return std::stoi(text); }
APART static void with_timer(std::string &text) {
  TAU_PROFILE("scoped", "", TAU_USER);
  convert(text);
}
APART static void reserve(std::string &text) { text.reserve(text.npos); }

int main(int, char **argv) {
  std::string text = argv[0];
  int caught = 0;
  for (auto step : {erase_from, with_timer, reserve}) {
    try {
      step(text);
    } catch (const std::logic_error &) {
      caught++;
    }
    usleep(100000);
  }
  return caught != 3;
}
