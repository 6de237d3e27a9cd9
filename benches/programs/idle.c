/* Starts, times one call and writes its profile. */
#include "probe_api.h"

int main(void) {
  set_up();
  START_NAMED("main");
  STOP_NAMED("main");
  return 0;
}
