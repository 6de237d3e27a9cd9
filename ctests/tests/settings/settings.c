#include "case.h"

CASE(work) {
  TAU_START("outer");
  call("inner");
  TAU_STOP("outer");
}

CASE(placed) {
  call("before");
  TAU_PROFILE_SET_NODE(6);
  TAU_PROFILE_SET_CONTEXT(2);
}

static void *describe_a_particle(void *unused) {
  call("work");
  TAU_METADATA("pid", "7");
  TAU_METADATA("SIGNAL", "sine");
  return unused;
}

CASE(names_of_ours) {
  call("work");
  join_thread(start_thread(describe_a_particle, NULL));
}

CASE(metadata) {
  char value[] = "first";
  TAU_METADATA("copied", value);
  value[0] = 'w';
  TAU_METADATA("replaced", "old");
  TAU_METADATA("replaced", "new");
  TAU_METADATA("<a & b>", "caf\xc3\xa9 #1\n]]>");
  call("work");
  printf("%d", getpid());
}
