/* Runs and closes each library named, and prints where it was. A word with a blank is a command. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (strchr(argv[i], ' ')) {
      if (system(argv[i]) != 0) return 2;
      continue;
    }
    void *library = dlopen(argv[i], RTLD_NOW);
    if (!library) return 1;
    void (*run)(void) = (void (*)(void))dlsym(library, "run");
    run();
    printf("%p\n", (void *)run);
    dlclose(library);
  }
  return chdir("/");
}
