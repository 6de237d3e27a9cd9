/* Cases that run between MPI_Init and MPI_Finalize. Include it first. */
#ifndef MPI_CASE_H
#define MPI_CASE_H

#include "case.h"

#include <mpi.h>

/* gcc takes MPICH's MPI_STATUSES_IGNORE and MPI_UNWEIGHTED for arrays that are too short. */
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif

#define WORLD MPI_COMM_WORLD

/* In the world. */
static int rank, size;

#define MPI_CASE_AT(name, level)                                         \
  static void body_##name(void);                                         \
  CASE(name) {                                                           \
    int provided;                                                        \
    CHECK(MPI_Init_thread(NULL, NULL, level, &provided) == MPI_SUCCESS); \
    CHECK(provided >= level);                                            \
    MPI_Comm_rank(WORLD, &rank);                                         \
    MPI_Comm_size(WORLD, &size);                                         \
    body_##name();                                                       \
    CHECK(MPI_Finalize() == MPI_SUCCESS);                                \
  }                                                                      \
  static void body_##name(void)

#define MPI_CASE(name) MPI_CASE_AT(name, MPI_THREAD_SINGLE)

#endif
