program crash
  use iso_c_binding
  implicit none
  interface
    subroutine start_timer(name) bind(c, name='Tau_start')
      import :: c_char
      character(kind=c_char) :: name(*)
    end subroutine
  end interface
  integer, pointer :: nowhere

  call c_f_pointer(transfer(int(command_argument_count(), c_intptr_t), c_null_ptr), nowhere)
  call start_timer('solve' // c_null_char)
  nowhere = 1
end program
