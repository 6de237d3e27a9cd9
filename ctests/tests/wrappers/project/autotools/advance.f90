subroutine advance(step) bind(c)
  use iso_c_binding
  integer(c_int) :: step
  step = step + 1
end subroutine
