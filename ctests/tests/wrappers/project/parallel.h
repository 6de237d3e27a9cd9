#ifdef WITH_MPI
#include <mpi.h>
#else
#define MPI_Init(argc, argv) ((void)(argc), (void)(argv))
#define MPI_Barrier(communicator)
#define MPI_Finalize()
#endif
