module series
  implicit none
contains
  subroutine add(total)
    integer, intent(inout) :: total
    total = total + 1
  end subroutine
end module

program sums
  use series
  implicit none
  integer :: total = 0
  call add(total)
  call add(total)
  if (total /= 2) stop 1
end program
