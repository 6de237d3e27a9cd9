program barrier
  use mpi
  implicit none
  integer :: code
  call MPI_Init(code)
  call MPI_Barrier(MPI_COMM_WORLD, code)
  call MPI_Finalize(code)
end program
