/* The bytes that an MPI buffer, count and datatype stand for. Link libtau_mpi; -DPROFILING_ON is
 * not needed. Call these between MPI_Init and MPI_Finalize, from any thread that may call MPI.
 *
 * A fragment is a longest run of bytes that follow each other both in memory and in the message. */
#ifndef TAU_DATATYPE_H
#define TAU_DATATYPE_H

#include <mpi.h>
#include <stddef.h>

#define TAU_DATATYPE_FINISHED 0
#define TAU_DATATYPE_STOPPED 1
/* A null datatype or visitor, a negative count, or more bytes than an address space has. */
#define TAU_DATATYPE_INVALID (-1)
/* An MPI of neither Open MPI's nor MPICH's family, or a datatype nested more than 256 deep. */
#define TAU_DATATYPE_UNSUPPORTED (-2)

#ifdef __cplusplus
extern "C" {
#endif

/* Returns 0 to go on, anything else to stop the walk. */
typedef int (*Tau_datatype_visitor)(void *start, size_t length, void *context);

/* Calls `visitor` for each fragment, in the order in which MPI sends them, and gives one of the
 * codes above. `buffer` may be MPI_BOTTOM, and is never read. The type need not be committed. */
int Tau_datatype_walk(const void *buffer, MPI_Count count, MPI_Datatype datatype,
                      Tau_datatype_visitor visitor, void *context);

/* How many fragments a walk would visit, found without one; or a negative code. */
MPI_Count Tau_datatype_fragments(MPI_Count count, MPI_Datatype datatype);

#ifdef __cplusplus
}
#endif

#endif
