/* Loads the library that it is given, and returns what its `check` does. */
#include <dlfcn.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[argc - 1], RTLD_LAZY);
  return library ? ((int (*)(void))dlsym(library, "check"))() : 99;
}
