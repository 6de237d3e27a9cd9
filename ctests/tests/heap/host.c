/* Like Python, it is not in C++, and opens a module that is. */
#include <dlfcn.h>

int main(int argc, char **argv) {
  void *module = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
  return ((int (*)(void))dlsym(module, "operate"))();
}
