program units
  implicit none
  integer :: i, j
  real(8) :: field(30000) = 1

  open (10, file='text.dat')
  do i = 1, 5000
    write (10, *) i
  end do
  close (10)
  open (10, file='text.dat', action='read')
  do i = 1, 5000
    read (10, *) j
  end do

  open (11, file='raw.dat', form='unformatted', access='stream')
  write (11) field
  close (11)
  open (11, file='raw.dat', form='unformatted', access='stream', action='read')
  read (11) field

  ! The runtime's destructor flushes it.
  open (12, file='unclosed')
  write (12, '(a)') 'last'
  print *, j
end program
