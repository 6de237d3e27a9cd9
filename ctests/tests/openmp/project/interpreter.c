/* Loads each package apart, and then calls each. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
  void *packages[8];
  int early = 0;
  for (int i = 1; i < argc; i++)
    if (!(packages[i] = dlopen(argv[i], RTLD_NOW | (i == 3 ? RTLD_GLOBAL : RTLD_LOCAL)))) return puts(dlerror());
  for (int i = 1; i < argc; i++) {
    void (*take)(void) = (void (*)(void))dlsym(packages[i], "take");
    if (take) take();
  }
  for (int i = 1; i < argc; i++) early += ((int (*)(void))dlsym(packages[i], "too_early"))();
  return early;
}
