/* Functions that are called too often to be timed. */
#include "case.h"

#include "../sampling/burn.h"

APART static void put(long index) {
  __asm__ volatile("");
  if (index % 200000 == 199999) usleep(100000);
}
CASE(rare_sleep) {
  REPEAT(1000000) put(repeat);
  usleep(300000);
}

APART static void inner(long index) {
  __asm__ volatile("");
  if (index == 500000) burn(400);
}
APART static void outer(long index) {
  inner(index);
  if (index == 700000) burn(200);
}
APART static void getter(void) { __asm__ volatile(""); }
CASE(rare_work) {
  REPEAT(1000000) {
    outer(repeat);
    getter();
  }
  burn(200);
}

APART static long leaves(int depth) {
  if (depth == 0) return 1;
  long count = leaves(depth - 1);
  __asm__ volatile("");
  count += leaves(depth - 1);
  __asm__ volatile("" : "+r"(count));
  return count;
}
CASE(recursion) { CHECK(leaves(24) == 1 << 24); }
