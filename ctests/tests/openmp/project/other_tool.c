#include <stdio.h>

static int initialize(void) { return puts("the other tool"); }
static void finalize(void) {}

void *ompt_start_tool(void) {
  static void *tool[] = {initialize, finalize, NULL};
  return tool;
}
