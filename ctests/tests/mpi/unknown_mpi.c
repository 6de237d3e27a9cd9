/* With LIBRARY, an MPI of no known family. Without, a program that loads it for itself alone. */
#ifdef LIBRARY
#include <string.h>

int PMPI_Get_library_version(char *version, int *length) {
  *length = (int)strlen(strcpy(version, "Homemade 1.0"));
  return 0;
}

int PMPI_Comm_rank(void) { return 0; }

int PMPI_Bcast(void *buffer, int count, long type, int root, long comm) {
  return buffer ? 0 : (int)(count + type + root + comm);
}

int MPI_Bcast(void *buffer, int count, long type, int root, long comm)
    __attribute__((weak, alias("PMPI_Bcast")));

int broadcast(void) { return MPI_Bcast(0, 1, 20, 300, 4000); }
#else
#include <dlfcn.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
  int (*broadcast)(void) = (int (*)(void))dlsym(library, "broadcast");
  return broadcast() != 4321 || broadcast() != 4321;
}
#endif
