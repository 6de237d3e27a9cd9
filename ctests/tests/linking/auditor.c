/* The loader starts an auditor in a namespace of its own, before it has loaded the program's libc. */
#include <TAU.h>

unsigned la_version(unsigned version) {
  TAU_START("audit");
  TAU_STOP("audit");
  return version;
}
