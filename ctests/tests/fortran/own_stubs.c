/* A program with its own Fortran bindings, under names that the library has too. */
#include <TAU.h>

void tau_start_(const char *name) { TAU_START(name); }
void tau_stop(const char *name) { TAU_STOP(name); }

/* What a compiler that writes names in upper case would call. */
void(TAU_STATIC_PHASE_START)(const char *name, int length);
void(TAU_STATIC_PHASE_STOP)(const char *name, int length);

int main(void) {
  tau_start_("own");
  tau_stop("own");
  (TAU_STATIC_PHASE_START)("upper case", 5);
  (TAU_STATIC_PHASE_STOP)("upper ", 6);
  /* What a C file gets that lacks its #include: whatever is in the register is the length. */
  (TAU_STATIC_PHASE_START)("no length", 2000000000);
  (TAU_STATIC_PHASE_STOP)("no length", -8);
  return 0;
}
