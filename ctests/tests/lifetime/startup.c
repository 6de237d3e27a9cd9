/* Probes before and after main. */
#include <TAU.h>
#include <stdlib.h>

static void call(const char *name) {
  TAU_START(name);
  TAU_STOP(name);
}

static void early_handler(void) { call("early atexit"); }
static void late_handler(void) { call("late atexit"); }

__attribute__((constructor(101))) static void first(void) {
  atexit(early_handler);
  call("first constructor");
}
__attribute__((constructor)) static void constructor(void) { call("constructor"); }
__attribute__((destructor)) static void destructor(void) { call("destructor"); }
__attribute__((destructor(101))) static void last(void) { call("last destructor"); }

int main(void) {
  atexit(late_handler);
  call("main");
  return 0;
}
