program arrays
  implicit none
  real(8), allocatable, volatile :: field(:, :)

  allocate (field(1000, 500))
  field(1, 1) = 1
  deallocate (field)
end program
