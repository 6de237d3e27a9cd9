! subroutines CASE: as probes.c, for Fortran.
program subroutines
  implicit none
  integer, parameter :: rounds = 12, per_round = 100000
  integer, save :: leaf(2) = 0
  integer(8) :: from, to, rate
  integer :: round, i
  character(len=16) :: chosen
  character(len=64) :: padded = 'update_density'
  real(8) :: best = huge(best)

  call get_command_argument(1, chosen)
  call tau_profile_set_node(0)
  call tau_profile_timer(leaf, 'leaf')
  call tau_start('main')
  do round = 1, rounds
    call system_clock(from, rate)
    select case (chosen)
    case ('handle')
      do i = 1, per_round
        call tau_profile_start(leaf)
        call tau_profile_stop(leaf)
      end do
    case ('name')
      do i = 1, per_round
        call tau_start('update_density')
        call tau_stop('update_density')
      end do
    case ('padded')
      do i = 1, per_round
        call tau_start(padded)
        call tau_stop(padded)
      end do
    case default
      error stop 2
    end select
    call system_clock(to)
    best = min(best, 1d9 * (to - from) / rate / per_round)
  end do
  call tau_stop('main')
  print '(f0.3)', best
end program
