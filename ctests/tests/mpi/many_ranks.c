/* With LIBRARY, an MPI of MPICH's family that pretends to have PMI_SIZE ranks, and counts its calls.
 * Without, a program that uses it; or, given rank 0's files, one that leaves the like for ranks 2 and up. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LIBRARY
enum { WORLD = 0x44000000, INT = 0x4c000405, NO_COMM = 0x04000000, NAMED = 1 };

static int calls;

#define DEFINE(name, parameters, work) \
  int PMPI_##name parameters { return calls++, (void)(work), 0; } \
  int MPI_##name parameters __attribute__((weak, alias("PMPI_" #name)));

DEFINE(Init, (void), 0)
DEFINE(Finalize, (void), 0)
DEFINE(Send, (void), 0)
DEFINE(Allreduce, (void), 0)
DEFINE(Initialized, (int *flag), *flag = 1)
DEFINE(Finalized, (int *flag), *flag = 0)
DEFINE(Query_thread, (int *level), *level = 0)
DEFINE(Get_library_version, (char *text, int *length), *length = sprintf(text, "MPICH Version: 4.0"))
DEFINE(Get_processor_name, (char *text, int *length), *length = sprintf(text, "host"))
DEFINE(Comm_rank, (int comm, int *rank), *rank = comm == WORLD ? atoi(getenv("PMI_RANK")) : 0)
DEFINE(Comm_size, (int comm, int *size), *size = comm == WORLD ? atoi(getenv("PMI_SIZE")) : 1)
DEFINE(Comm_test_inter, (int comm, int *flag), *flag = !comm)
DEFINE(Comm_get_parent, (int *comm), *comm = NO_COMM)
DEFINE(Type_get_envelope, (int type, int *ints, int *addresses, int *types, int *how), (*ints = *addresses = *types = !type, *how = NAMED))
DEFINE(Type_get_extent_x, (int type, long long *first, long long *extent), (*first = 0, *extent = type >> 8 & 0xff))
DEFINE(Type_get_true_extent_x, (int type, long long *first, long long *extent), (*first = 0, *extent = type >> 8 & 0xff))
DEFINE(Type_size_x, (int type, long long *size), *size = type >> 8 & 0xff)

int job(void *(*find)(const char *)) {
  int data = 0;
  ((int (*)(void *, void *))find("MPI_Init"))(NULL, NULL);
  ((int (*)(void *, int, int, int, int, int))find("MPI_Send"))(&data, 1, INT, atoi(getenv("PMI_SIZE")) - 1, 0, WORLD);
  ((int (*)(void *, void *, int, int, int, int))find("MPI_Allreduce"))(&data, &data, 1, INT, 0, WORLD);
  ((int (*)(void))find("MPI_Finalize"))();
  return calls;
}
#else
#include <dlfcn.h>
#include <unistd.h>

static void *find(const char *name) { return dlsym(RTLD_DEFAULT, name); }

/* Links are quicker to make than files, but a file takes only so many. */
static void leave_for_others(char *of_rank_0, const char *ending) {
  char path[4096], source[4096];
  *strstr(of_rank_0, ".0.0") = 0;
  for (int rank = 2; rank < atoi(getenv("PMI_SIZE")); rank++) {
    snprintf(path, sizeof path, "%.4000s.%d.0%s", of_rank_0, rank, ending);
    if (rank % 1000 == 2 ? fclose(fopen(strcpy(source, path), "w")) : link(source, path)) exit(1);
  }
}

int main(int argc, char **argv) {
  if (argc > 2) return leave_for_others(argv[2], ""), leave_for_others(argv[3], ".0"), 0;
  int (*job)(void *(*)(const char *)) = (int (*)(void *(*)(const char *)))dlsym(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL), "job");
  printf("%d\n", job(find));
}
#endif
