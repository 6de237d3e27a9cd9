/* Every collective operation, with rank 0 as the root and blocks of two ints. */
#include <stdio.h>

#include "twins.h"

enum operation {
  BCAST, REDUCE, ALLREDUCE, SCAN, EXSCAN, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, GATHER, GATHERV, SCATTER, SCATTERV,
  ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, NEIGHBOR_ALLGATHER, NEIGHBOR_ALLGATHERV, NEIGHBOR_ALLTOALL,
  NEIGHBOR_ALLTOALLV, NEIGHBOR_ALLTOALLW, OPERATIONS
};

/* The ints that each rank sends and receives, an x for each. For MPI_IN_PLACE, those that rank 0 has to give. */
static const struct {
  const char *name, *sent[2], *received[2], *in_place;
} CASES[OPERATIONS] = {
    {"Bcast", {"xx", ""}, {"", "xx"}, NULL},
    {"Reduce", {"xx", "xx"}, {"xx", ""}, "xx"},
    {"Allreduce", {"xx", "xx"}, {"xx", "xx"}, "xx"},
    {"Scan", {"xx", "xx"}, {"xx", "xx"}, "xx"},
    {"Exscan", {"xx", "xx"}, {"", "xx"}, "xx"},
    {"Reduce_scatter", {"xxxx", "xxxx"}, {"xx", "xx"}, "xxxx"},
    {"Reduce_scatter_block", {"xxxx", "xxxx"}, {"xx", "xx"}, "xxxx"},
    {"Gather", {"xx", "xx"}, {"xxxx", ""}, "xx"},
    {"Gatherv", {"xx", "xx"}, {"xx.xx", ""}, "xx"},
    {"Scatter", {"xxxx", ""}, {"xx", "xx"}, NULL},
    {"Scatterv", {"xx.xx", ""}, {"xx", "xx"}, NULL},
    {"Allgather", {"xx", "xx"}, {"xxxx", "xxxx"}, "xx"},
    {"Allgatherv", {"xx", "xx"}, {"xx.xx", "xx.xx"}, "xx"},
    {"Alltoall", {"xxxx", "xxxx"}, {"xxxx", "xxxx"}, "xxxx"},
    {"Alltoallv", {"xx.xx", "xx.xx"}, {"xx.xx", "xx.xx"}, "xx.xx"},
    {"Alltoallw", {"xx.xx", "xx.xx"}, {"xx.xx", "xx.xx"}, "xx.xx"},
    /* On a line, where each rank's other neighbour is MPI_PROC_NULL. */
    {"Neighbor_allgather", {"xx", "xx"}, {"..xx", "xx"}, NULL},
    {"Neighbor_allgatherv", {"xx", "xx"}, {"...xx", "xx"}, NULL},
    {"Neighbor_alltoall", {"..xx", "xx"}, {"..xx", "xx"}, NULL},
    {"Neighbor_alltoallv", {"...xx", "xx"}, {"...xx", "xx"}, NULL},
    {"Neighbor_alltoallw", {"...xx", "xx"}, {"...xx", "xx"}, NULL},
};

static enum operation operation;
static MPI_Comm line;

/* Blocking, unless there is a request. */
static void call(void *in, void *out, MPI_Request *request) {
  static const int counts[] = {2, 2}, places[] = {0, 3}, offsets[] = {0, 12};
  static const MPI_Aint wide[] = {0, 12};
  static const MPI_Datatype types[] = {MPI_INT, MPI_INT};
#define IS(which, Name, name, ...) \
  if (operation == which) request ? MPI_I##name(__VA_ARGS__, request) : MPI_##Name(__VA_ARGS__)
  IS(BCAST, Bcast, bcast, rank ? out : in, 2, MPI_INT, 0, WORLD);
  IS(REDUCE, Reduce, reduce, in, out, 2, MPI_INT, MPI_BOR, 0, WORLD);
  IS(ALLREDUCE, Allreduce, allreduce, in, out, 2, MPI_INT, MPI_BOR, WORLD);
  IS(SCAN, Scan, scan, in, out, 2, MPI_INT, MPI_BOR, WORLD);
  IS(EXSCAN, Exscan, exscan, in, out, 2, MPI_INT, MPI_BOR, WORLD);
  IS(REDUCE_SCATTER, Reduce_scatter, reduce_scatter, in, out, counts, MPI_INT, MPI_BOR, WORLD);
  IS(REDUCE_SCATTER_BLOCK, Reduce_scatter_block, reduce_scatter_block, in, out, 2, MPI_INT, MPI_BOR, WORLD);
  IS(GATHER, Gather, gather, in, 2, MPI_INT, out, 2, MPI_INT, 0, WORLD);
  IS(GATHERV, Gatherv, gatherv, in, 2, MPI_INT, out, counts, places, MPI_INT, 0, WORLD);
  IS(SCATTER, Scatter, scatter, in, 2, MPI_INT, out, 2, MPI_INT, 0, WORLD);
  IS(SCATTERV, Scatterv, scatterv, in, counts, places, MPI_INT, out, 2, MPI_INT, 0, WORLD);
  IS(ALLGATHER, Allgather, allgather, in, 2, MPI_INT, out, 2, MPI_INT, WORLD);
  IS(ALLGATHERV, Allgatherv, allgatherv, in, 2, MPI_INT, out, counts, places, MPI_INT, WORLD);
  IS(ALLTOALL, Alltoall, alltoall, in, 2, MPI_INT, out, 2, MPI_INT, WORLD);
  IS(ALLTOALLV, Alltoallv, alltoallv, in, counts, places, MPI_INT, out, counts, places, MPI_INT, WORLD);
  IS(ALLTOALLW, Alltoallw, alltoallw, in, counts, offsets, types, out, counts, offsets, types, WORLD);
  IS(NEIGHBOR_ALLGATHER, Neighbor_allgather, neighbor_allgather, in, 2, MPI_INT, out, 2, MPI_INT, line);
  IS(NEIGHBOR_ALLGATHERV, Neighbor_allgatherv, neighbor_allgatherv, in, 2, MPI_INT, out, counts, places, MPI_INT, line);
  IS(NEIGHBOR_ALLTOALL, Neighbor_alltoall, neighbor_alltoall, in, 2, MPI_INT, out, 2, MPI_INT, line);
  IS(NEIGHBOR_ALLTOALLV, Neighbor_alltoallv, neighbor_alltoallv, in, counts, places, MPI_INT, out, counts, places,
     MPI_INT, line);
  IS(NEIGHBOR_ALLTOALLW, Neighbor_alltoallw, neighbor_alltoallw, in, counts, wide, types, out, counts, wide, types,
     line);
}

/* A block of at least `ints`, with those of the picture set, but for the last if `forgets`. */
static int *filled(const char *picture, size_t ints, bool forgets) {
  size_t length = strlen(picture);
  int *data = undefined(sizeof(int) * (length > ints ? length : ints) + 1);
  for (size_t at = 0; at + forgets < length; at++)
    if (picture[at] == 'x') data[at] = 1;
  return data;
}

static int *result(void) { return filled("", strlen(CASES[operation].received[rank]), false); }

static void expect_result(const int *out) {
  const char *picture = CASES[operation].received[rank];
  for (int at = 0; picture[at] && RUNNING_ON_VALGRIND; at++) expect(is_defined(out + at) == (picture[at] == 'x'));
}

static void uninitialised(void) {
  int *out = result();
  call(filled(CASES[operation].sent[rank], 0, buggy && rank == 0), out, NULL);
  expect_result(out);
}

static void in_place(void) {
  bool has_root = operation == REDUCE || operation == GATHER || operation == GATHERV;
  int *out = filled(rank == 0 ? CASES[operation].in_place : "xxxxx", 5, buggy && rank == 0);
  MPI_Request request;
  call(rank == 1 && has_root ? defined(8) : MPI_IN_PLACE, out, NULL);
  if (rank == 0) memset(out, 2, sizeof(int) * strlen(CASES[operation].in_place));
  call(rank == 1 && has_root ? defined(8) : MPI_IN_PLACE, out, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The bugs: rank 0 writes the last int it sends, and each rank reads the last it receives. */
static void touched(void) {
  const char *sent = CASES[operation].sent[rank], *received = CASES[operation].received[rank];
  int *in = filled(sent, 0, false), *out = result();
  MPI_Request request;
  call(in, out, &request);
  if (buggy && rank == 0) in[strlen(sent) - 1] = 3;
  if (buggy && rank == (operation == REDUCE || operation == GATHER || operation == GATHERV ? 0 : 1))
    use(out + strlen(received) - 1, 1);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect_result(out);
}

static void scatter_in_place(void) {
  int *data = filled(rank == 0 ? "xxxx" : "", 2, false);
  MPI_Scatter(rank == 0 ? data : NULL, 2, MPI_INT, rank == 0 ? MPI_IN_PLACE : data, 2, MPI_INT, 0, WORLD);
  use(data, 8);
}

static void short_gather_buffer(void) {
  MPI_Datatype ends;
  MPI_Type_create_resized(MPI_INT, 0, 8, &ends);
  MPI_Type_commit(&ends);
  char *out = undefined(16);
  if (buggy) VALGRIND_MAKE_MEM_NOACCESS(out + 11, 1);
  MPI_Request request;
  MPI_Igather(defined(4), 1, MPI_INT, out, 1, ends, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&ends);
}

/* Rank 0 is the root, and has nothing to send. */
static void reduce_between_groups(void) {
  MPI_Comm between;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - rank, 0, &between);
  int *in = filled(rank == 0 ? "" : "xx", 0, buggy), *out = filled("", rank == 0 ? 2 : 0, false);
  MPI_Reduce(in, out, 2, MPI_INT, MPI_BOR, rank == 0 ? MPI_ROOT : 0, between);
  if (rank == 0) use(out, 8);
  MPI_Comm_free(&between);
}

static void run_operation(const char *scenario_name, void (*scenario)(void)) {
  char name[64];
  snprintf(name, sizeof name, "%s_%s", scenario_name, CASES[operation].name);
  run_twins(name, scenario);
}

void collectives(void) {
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  for (operation = 0; operation < OPERATIONS; operation++) {
    run_operation("uninitialised", uninitialised);
    run_operation("touched", touched);
    if (CASES[operation].in_place) run_operation("in_place", in_place);
  }
  MPI_Comm_free(&line);
  CORRECT(scatter_in_place);
  TWINS(short_gather_buffer);
  TWINS(reduce_between_groups);
}
