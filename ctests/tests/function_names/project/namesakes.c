/* Static functions with the symbols of two in copies.c. */
#define KEPT __attribute__((noinline))

KEPT static void helper(void) { __asm__ volatile("nop"); }

static void relax_copy(void) __asm__("relax.isra.0");
KEPT static void relax_copy(void) { __asm__ volatile("nop; nop"); }

KEPT void other_file(void) {
  for (int i = 0; i < 3; i++) helper();
  for (int i = 0; i < 5; i++) relax_copy();
}
