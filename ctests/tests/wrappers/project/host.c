/* Knows nothing of the profiler, and loads a library that does. */
#include <dlfcn.h>

int main(void) {
  void *library = dlopen("./libwork.so", RTLD_NOW);
  if (!library) return 1;
  ((void (*)(void))dlsym(library, "work"))();
  return dlclose(library);
}
