/* A library that sets the sanitizer's callback before ours is constructed. */
#include <sanitizer/common_interface_defs.h>
#include <unistd.h>

#ifdef WEAK
#pragma weak __sanitizer_set_death_callback
#endif

static void at_death(void) { _exit(7); }

__attribute__((constructor)) static void set_up(void) { __sanitizer_set_death_callback(at_death); }
