/* program [COMMAND]: calls `parent` and runs the command, or calls `alone`. */
#include <stdlib.h>

static void alone(void) {}
static void parent(void) {}

__attribute__((no_instrument_function)) int main(int argc, char **argv) {
  if (argc == 1) {
    alone();
    return 0;
  }
  if (!getenv("MEASURE_LATE")) parent();
  int status = system(argv[1]);
  if (getenv("MEASURE_LATE")) parent();
  return status != 0;
}
