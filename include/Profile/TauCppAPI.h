/* What the macros need in C++. All of it is inline, so the library needs no C++ runtime. */
#include "TauCAPI.h"

#if defined(__cplusplus) && defined(TAU_ENABLED) && !defined(TAU_CPP_API_H)
#define TAU_CPP_API_H

/* Programs include TAU's headers inside extern "C" too. */
extern "C++" {

#include <stdlib.h>
#include <string>

#if defined(__GXX_RTTI) && !defined(NO_RTTI)
#include <cxxabi.h>
#include <typeinfo>
#define TAU_TYPE_NAME_(object) ::tau_detail::demangled(typeid(object).name())
#else
#define TAU_TYPE_NAME_(object) std::string(" ")
#endif

/* A program's functions may be instrumented. These would be among them, where nothing is inlined. */
#ifdef __GNUC__
#define TAU_UNTIMED_ __attribute__((__no_instrument_function__))
#else
#define TAU_UNTIMED_
#endif

/* Runs a timer for as long as it lives. */
class Tau_Profile_Wrapper {
 public:
  TAU_UNTIMED_ explicit Tau_Profile_Wrapper(void *timer, int phase = 0) : timer_(timer) {
    Tau_start_timer(timer, phase);
  }
  TAU_UNTIMED_ ~Tau_Profile_Wrapper() { Tau_stop_timer(timer_); }

 private:
  /* A copy would stop the timer twice. */
  Tau_Profile_Wrapper(const Tau_Profile_Wrapper &);
  void operator=(const Tau_Profile_Wrapper &);

  void *timer_;
};

namespace tau_detail {

TAU_UNTIMED_ inline const char *text(const char *given) { return given; }
TAU_UNTIMED_ inline const char *text(const std::string &given) { return given.c_str(); }

#if __cplusplus >= 201703L
/* A view need not end in NUL. The copy lasts to the end of the macro's call. */
struct Terminated {
  std::string copy;
  TAU_UNTIMED_ ~Terminated() {}
  TAU_UNTIMED_ operator const char *() const { return copy.c_str(); }
};

template <class Traits>
TAU_UNTIMED_ Terminated text(std::basic_string_view<char, Traits> given) {
  return {std::string(given.data(), given.size())};
}
#endif

TAU_UNTIMED_ inline void *numbered(int pass, const char *name, const char *type,
                                   TauGroup_t group, const char *group_name) {
  void *timer = NULL;
  Tau_profile_dynamic_auto(pass, &timer, name ? (std::string(name) + ' ').c_str() : name, type,
                           group, group_name, 0);
  return timer;
}

#if defined(__GXX_RTTI) && !defined(NO_RTTI)
TAU_UNTIMED_ inline std::string demangled(const char *mangled) {
  struct Freed {
    char *name;
    TAU_UNTIMED_ ~Freed() { free(name); }
  } readable = {abi::__cxa_demangle(mangled, NULL, NULL, NULL)};
  return readable.name ? readable.name : mangled;
}
#endif

template <class T>
TAU_UNTIMED_ T *allocated(T *block, size_t bytes, const char *file, int line) {
  Tau_track_memory_allocation((const void *)block, bytes, file, line);
  return block;
}

TAU_UNTIMED_ inline void freeing(const volatile void *block, const char *file, int line) {
  Tau_track_memory_deallocation(const_cast<const void *>(block), file, line);
}

} /* namespace tau_detail */

} /* extern "C++" */

#endif
