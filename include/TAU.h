/* TAU's interface, with what programs have come to expect from TAU's own header besides. For the
 * interface alone, include <TauCAPI.h>. */
#ifndef TAU_H
#define TAU_H

#include "Profile/TauCAPI.h"

#ifdef TAU_ENABLED

#include <string.h>
#include <sys/types.h>
#include <unistd.h>
#ifdef PTHREADS
#include <pthread.h>
#endif

#if defined(__cplusplus) && !defined(TAU_USE_C_API)
extern "C++" {

#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <utility>
#include <vector>
#if __cplusplus >= 201103L
#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#endif

/* Many programs say `string` or `cout` on the strength of this. -DTAU_USE_C_API leaves it out. */
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wheader-hygiene"
#endif
using namespace std;
#ifdef __clang__
#pragma clang diagnostic pop
#endif

/* The calls of TAU's internal class that programs make. */
struct RtsLayer {
  static int myNode() { return Tau_get_node(); }
  static int myContext() { return Tau_get_context(); }
  static int myThread() { return Tau_get_thread(); }
};

} /* extern "C++" */
#endif

#endif /* TAU_ENABLED */

#endif
