! Sends an array whose last element has no value, after a correct reduction in place.
program bindings
  use mpi_f08
  implicit none
  integer, allocatable :: values(:), received(:)
  call MPI_Init()
  allocate(values(8), received(8))
  values(1:7) = 1
  call MPI_Allreduce(MPI_IN_PLACE, values, 7, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Allgather(values, 8, MPI_INTEGER, received, 8, MPI_INTEGER, MPI_COMM_WORLD)
  call MPI_Finalize()
end program
