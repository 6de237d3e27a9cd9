! One program in each of the three bindings.
program languages
#if BINDING == 8
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 8
  type(MPI_Request) :: requests(2)
#else
  integer :: requests(2)
#endif
#if BINDING == 77
  include 'mpif.h'
#endif
  integer :: rank, error, sums(2), received(10), sent(2), swapped(2)
  integer :: ones(2) = 1, places(2) = [0, 1]

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  sums = [rank + 1, 10]
  call MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! @sum
  if (any(sums /= [3, 20])) error stop 'wrong sums'

  sent = rank
  call MPI_Irecv(received, 10, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, requests(1), error)
  call MPI_Isend(sent, 2, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! @wait
  call MPI_Alltoallv(sent, ones, places, MPI_INTEGER, swapped, ones, places, MPI_INTEGER, &
                     MPI_COMM_WORLD, error)
  if (received(2) /= 1 - rank .or. any(swapped /= [0, 1])) error stop 'wrong data'
  call MPI_Finalize(error)
end program
