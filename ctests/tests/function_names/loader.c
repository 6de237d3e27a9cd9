/* Runs and closes each library named, and prints where it was. `!` removes the last one. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    if (argv[i][0] == '!') {
      unlink(argv[i - 1]);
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
