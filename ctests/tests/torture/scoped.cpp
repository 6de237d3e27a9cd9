#include <TAU.h>

#include <string_view>

int main() {
  TAU_PROFILE("scope", "", TAU_USER);
  TAU_START(std::string_view("by name"));
  TAU_STOP("by name");
}
