module plate
contains
  subroutine relax(cells)
    real :: cells(:)
    integer :: i
    !$omp parallel num_threads(2)
    !$omp do
    do i = 1, size(cells)
      cells(i) = i
    end do
    !$omp single
    cells(1) = 0
    !$omp end single nowait
    !$omp end parallel
  end subroutine
end module

use plate
real :: cells(100)
call relax(cells)
if (sum(cells) /= 5049) error stop
end
