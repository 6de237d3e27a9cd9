/* Three ranks. With the argument "nonblocking", each operation is its I form and a wait; with
 * "persistent", one start of its persistent form. LARGE makes them all take large counts. */
#include "mpi_case.h"

#ifdef LARGE
#define FORM(name) MPI_##name##_c
#define PERSISTENT(name) MPI_##name##_init_c
typedef MPI_Count count_t;
typedef MPI_Aint place_t;
#else
#define FORM(name) MPI_##name
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name##_init
#else
#define PERSISTENT(name) MPI_##name##_init
#endif
typedef int count_t;
typedef int place_t;
#endif

static int out[100], in[100];
static const count_t counts[] = {1, 2, 3};
static const place_t places[] = {0, 10, 20}, byte_places[] = {0, 40, 80};
static const MPI_Aint wide_places[] = {0, 40, 80};

#define RUN(Blocking, Nonblocking, ...)                           \
  do {                                                            \
    MPI_Request request;                                          \
    if (case_argc == 1) {                                         \
      FORM(Blocking)(__VA_ARGS__);                                \
    } else if (strcmp(case_argv[1], "persistent") == 0) {         \
      PERSISTENT(Blocking)(__VA_ARGS__, MPI_INFO_NULL, &request); \
      MPI_Start(&request);                                        \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                      \
      MPI_Request_free(&request);                                 \
    } else {                                                      \
      FORM(Nonblocking)(__VA_ARGS__, &request);                   \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                      \
    }                                                             \
  } while (0)

/* Arguments that MPI must not look at. */
#define UNUSED -5, MPI_DATATYPE_NULL

static void in_the_world(void) {
  const count_t own[] = {rank + 1, rank + 1, rank + 1};
  const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
  const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
  RUN(Bcast, Ibcast, out, 5, MPI_INT, 1, WORLD);
  RUN(Reduce, Ireduce, rank == 1 ? MPI_IN_PLACE : out, in, 6, MPI_INT, MPI_SUM, 1, WORLD);
  RUN(Allreduce, Iallreduce, MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, WORLD);
  RUN(Scan, Iscan, out, in, 8, MPI_INT, MPI_SUM, WORLD);
  RUN(Exscan, Iexscan, out, in, 9, MPI_INT, MPI_SUM, WORLD);
  RUN(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
  RUN(Reduce_scatter_block, Ireduce_scatter_block, out, in, 4, MPI_INT, MPI_SUM, WORLD);
  if (rank == 1) {
    RUN(Gather, Igather, MPI_IN_PLACE, UNUSED, in, 2, MPI_INT, 1, WORLD);
    RUN(Gatherv, Igatherv, MPI_IN_PLACE, UNUSED, in, counts, places, MPI_INT, 1, WORLD);
    RUN(Scatter, Iscatter, out, 3, MPI_INT, MPI_IN_PLACE, UNUSED, 1, WORLD);
    RUN(Scatterv, Iscatterv, out, counts, places, MPI_SHORT, MPI_IN_PLACE, UNUSED, 1, WORLD);
  } else {
    RUN(Gather, Igather, out, 2, MPI_INT, NULL, UNUSED, 1, WORLD);
    RUN(Gatherv, Igatherv, out, rank + 1, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1, WORLD);
    RUN(Scatter, Iscatter, NULL, UNUSED, in, 3, MPI_INT, 1, WORLD);
    RUN(Scatterv, Iscatterv, NULL, NULL, NULL, MPI_DATATYPE_NULL, in, rank + 1, MPI_SHORT, 1, WORLD);
  }
  RUN(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 10, MPI_INT, WORLD);
  RUN(Allgatherv, Iallgatherv, out, rank + 1, MPI_CHAR, in, counts, places, MPI_CHAR, WORLD);
  RUN(Alltoall, Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 11, MPI_INT, WORLD);
  RUN(Alltoallv, Ialltoallv, out, counts, places, MPI_INT, in, own, places, MPI_INT, WORLD);
  RUN(Alltoallw, Ialltoallw, out, counts, byte_places, types, in, own, byte_places, own_types, WORLD);
}

/* Rank 0 sends to the other two, which send to nobody. */
static void among_neighbours(void) {
  const int others[] = {1, 2}, first = 0, weights[] = {1, 1};
  const MPI_Datatype types[] = {MPI_SHORT, MPI_SHORT};
  const count_t own[2] = {rank}; /* MPICH reads one for each target too. */
  MPI_Comm star;
  MPI_Dist_graph_create_adjacent(WORLD, rank ? 1 : 0, &first, weights, rank ? 0 : 2, others, weights,
                                 MPI_INFO_NULL, 0, &star);
  RUN(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, star);
  RUN(Neighbor_allgatherv, Ineighbor_allgatherv, out, 1, MPI_INT, in, counts, places, MPI_INT, star);
  RUN(Neighbor_alltoall, Ineighbor_alltoall, out, 3, MPI_INT, in, 3, MPI_INT, star);
  RUN(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, places, MPI_INT, in, own, places,
      MPI_INT, star);
  RUN(Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, wide_places, types, in, own,
      wide_places, types, star);
  MPI_Comm_free(&star);
}

MPI_CASE(every_operation) {
  in_the_world();
  among_neighbours();
}

/* In a line, in which three of the four neighbours of each end are MPI_PROC_NULL. */
MPI_CASE(on_a_grid) {
  const int each[] = {1, 2, 4, 8}, facing[] = {2, 1, 8, 4}, at[] = {0, 10, 20, 30};
  MPI_Comm grid;
  MPI_Cart_create(WORLD, 2, (int[]){3, 1}, (int[]){0, 0}, 0, &grid);
  MPI_Neighbor_allgatherv(out, 5, MPI_INT, in, (int[]){5, 5, 5, 5}, at, MPI_INT, grid);
  MPI_Neighbor_alltoallv(out, each, at, MPI_INT, in, facing, at, MPI_INT, grid);
  MPI_Comm_free(&grid);
}

#ifndef LARGE
/* Ranks 0 and 1 face rank 2. The root is rank 0. */
MPI_CASE(across_groups) {
  const int roots[] = {MPI_ROOT, MPI_PROC_NULL, 0}, root = roots[rank];
  MPI_Comm side, across;
  MPI_Comm_split(WORLD, rank / 2, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 0, &across);
  MPI_Bcast(out, 5, MPI_INT, root, across);
  MPI_Reduce(out, in, 6, MPI_INT, MPI_SUM, root, across);
  MPI_Gatherv(out, 1, MPI_INT, in, counts, places, MPI_INT, root, across);
  MPI_Scatter(out, 3, MPI_INT, in, 3, MPI_INT, root, across);
  MPI_Allgatherv(out, rank == 1 ? 2 : 1, MPI_INT, in, counts, places, MPI_INT, across);
  MPI_Comm_free(&across);
  MPI_Comm_free(&side);
}
#endif
