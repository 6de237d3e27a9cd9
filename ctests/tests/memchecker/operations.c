/* Every operation, under each checker and under none. */
#include "case.h"

#include <Profile/TauOpal.h>
#include <stdint.h>

#define GIVES(code, call) CHECK(opal_memchecker_base_##call == (code))
#define WORKS(call) GIVES(OPAL_SUCCESS, call)
#define FAILS(call) GIVES(OPAL_ERROR, call)

/* Out of the compiler's sight, which would otherwise warn of the bugs made on purpose. */
static char *(*volatile allocate)(size_t) = (char *(*)(size_t))malloc;
static void (*volatile release)(void *) = free;
static volatile char sink;

CASE(nothing_selected) {
  char bytes[4] = "abc", vbits[4] = "xyz";
  GIVES(OPAL_ERR_NOT_FOUND, select());
  GIVES(0, runindebugger());
  CHECK(!opal_memchecker_base_selected);
  WORKS(mem_noaccess(bytes, 4));
  WORKS(isaddressable(bytes, 4));
  WORKS(isaddressable(NULL, 4));
  sink = bytes[0];
  WORKS(mem_undefined(bytes, 4));
  WORKS(isdefined(bytes, 4));
  WORKS(mem_defined(bytes, 4));
  WORKS(mem_defined_if_addressable(bytes, 4));
  WORKS(create_block(bytes, 4, "block"));
  WORKS(discard_block(bytes));
  WORKS(leakcheck());
  WORKS(get_vbits(bytes, vbits, 4));
  WORKS(set_vbits(bytes, vbits, 4));
  CHECK(strcmp(bytes, "abc") == 0 && strcmp(vbits, "xyz") == 0);
}

/* Makes five failed checks. */
static void addressability(void) {
  char *block = allocate(61);
  WORKS(isaddressable(block, 61));
  FAILS(isaddressable(block, 62));
  WORKS(mem_noaccess(block + 16, 32));
  WORKS(isaddressable(block, 16));
  WORKS(isaddressable(block + 48, 13));
  FAILS(isaddressable(block + 47, 1));
  WORKS(mem_undefined(block + 16, 8));
  WORKS(isaddressable(block, 24));
  FAILS(isaddressable(block, 25));
  WORKS(mem_defined(block + 24, 24));
  WORKS(isaddressable(block, 61));
  release(block);
  FAILS(isdefined(block, 1));

  WORKS(isaddressable(NULL, 0));
  FAILS(isaddressable(NULL, 8));
  GIVES(OPAL_ERR_BAD_PARAM, mem_noaccess(NULL, 8));
  GIVES(OPAL_ERR_BAD_PARAM, isaddressable(block, SIZE_MAX));
  GIVES(OPAL_ERR_BAD_PARAM, create_block(block, 8, NULL));
  GIVES(OPAL_ERR_BAD_PARAM, get_vbits(block, NULL, 8));

  /* The first operation has made the choice. */
  GIVES(1, runindebugger());
  WORKS(select());
  CHECK(opal_memchecker_base_selected);
}

/* On a thread that ends, so that no register or stack slot keeps the pointer. */
static void *leak(void *unused) {
  char *lost = allocate(4321);
  opal_memchecker_base_create_block(lost, 4321, "a name hides no leak");
  return unused;
}

static void leaks(void) {
  WORKS(leakcheck());
  join_thread(start_thread(leak, NULL));
  FAILS(leakcheck());
}

static void definedness(void) {
  char *block = allocate(8), vbits[4];
  memset(block, 1, 3);
  WORKS(isdefined(block, 3));
  FAILS(isdefined(block, 4));
  WORKS(get_vbits(block + 1, vbits, 4));
  CHECK(memcmp(vbits, "\0\0\xff\xff", 4) == 0);
  WORKS(set_vbits(block, "\0\x10\0\0", 4));
  WORKS(isdefined(block + 2, 2));
  FAILS(isdefined(block + 1, 1));
  FAILS(get_vbits(block + 6, vbits, 4));
  FAILS(set_vbits(block + 6, vbits, 4));

  WORKS(mem_defined_if_addressable(block, 12));
  WORKS(isdefined(block, 8));
  FAILS(isaddressable(block + 8, 1));
  WORKS(mem_undefined(block + 7, 1));
  FAILS(isdefined(block, 8));
  release(block);
}

static void names(void) {
  static char grid[32];
  WORKS(create_block(grid, 32, "the outer name"));
  WORKS(create_block(grid, 8, "the discarded name"));
  WORKS(discard_block(grid));
  WORKS(mem_noaccess(grid, 32));
  sink = ((volatile char *)grid)[4];
  WORKS(discard_block(grid));
  GIVES(OPAL_ERR_NOT_FOUND, discard_block(grid));
  sink = ((volatile char *)grid)[5];
}

CASE(memcheck) {
  addressability();
  definedness();
  names();
  leaks();
}

static void red_zones_stay(void) {
  char *block = allocate(13);
  WORKS(mem_defined(block, 32));
  FAILS(isaddressable(block + 13, 1));
  WORKS(mem_noaccess(block, 32));
  FAILS(isaddressable(block + 12, 1));
  WORKS(mem_defined(block, 32));
  WORKS(isaddressable(block, 13));
  FAILS(isaddressable(block + 13, 1));
  FAILS(isaddressable(block + 16, 1));

  WORKS(mem_noaccess(block, 13));
  release(block);
  WORKS(mem_defined(block, 13));
  FAILS(isaddressable(block, 1));
}

CASE(sanitizer) {
  char bytes[8] = {0}, vbits[8] = {0};
  addressability();
  red_zones_stay();
  GIVES(OPAL_ERR_NOT_SUPPORTED, isdefined(bytes, 8));
  GIVES(OPAL_ERR_NOT_SUPPORTED, mem_defined_if_addressable(bytes, 8));
  GIVES(OPAL_ERR_NOT_SUPPORTED, create_block(bytes, 8, "block"));
  GIVES(OPAL_ERR_NOT_SUPPORTED, discard_block(bytes));
  GIVES(OPAL_ERR_NOT_SUPPORTED, get_vbits(bytes, vbits, 8));
  GIVES(OPAL_ERR_NOT_SUPPORTED, set_vbits(bytes, vbits, 8));
  leaks();

  char *block = allocate(8);
  WORKS(mem_noaccess(block, 8));
  sink = block[0];
}
