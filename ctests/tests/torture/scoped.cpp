#include <TAU.h>

int main() {
  TAU_PROFILE("scope", "", TAU_USER);
  TAU_START("by name");
  TAU_STOP("by name");
}
