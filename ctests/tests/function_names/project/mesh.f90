module mesh
  interface
    module subroutine refine(n)
      integer :: n
    end subroutine
  end interface
end module

submodule (mesh) details
contains
  module subroutine refine(n)
    integer :: n
    call split(n)
    call step
  contains
    subroutine step
      n = n + 1
    end subroutine
  end subroutine
  subroutine split(n)
    integer :: n
    call step
    call step
  contains
    subroutine step
      n = n + 2
    end subroutine
  end subroutine
end submodule

subroutine report(n)
  if (n /= 5) stop 1
end subroutine

program heat
  use mesh
  integer :: n = 0
  call refine(n)
  call report(n)
end program
