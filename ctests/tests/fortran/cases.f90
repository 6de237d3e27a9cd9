! `program NAME` runs the subroutine of that name.
program cases
  implicit none
  character(len=32) :: name
  call get_command_argument(1, name)
  call tau_profile_init()
  select case (name)
  case ('handles'); call handles()
  case ('names'); call names()
  case ('phases'); call phases()
  case ('events'); call events()
  case ('groups'); call groups()
  case ('files'); call files()
  case ('racing'); call racing()
  case ('uncreated'); call uncreated()
  case default; error stop 98
  end select
contains

  subroutine handles()
    ! One of the two handles is off an eight-byte boundary.
    type pair
      sequence
      integer :: first(2) = 0, between = 77, second(2) = 0, after = 88
    end type
    type(pair), save :: timers
    integer :: pass
    do pass = 1, 3
      call TAU_PROFILE_TIMER(timers%first, 'outer')
      call TAU_PROFILE_TIMER(timers%second, 'SOLVER > inner [{a.f90} &
                             &{3,1}]')
      call TAU_PROFILE_START(timers%first)
      call TAU_PROFILE_START(timers%second)
      call TAU_PROFILE_STOP(timers%second)
      call TAU_PROFILE_STOP(timers%first)
    end do
    if (timers%between /= 77 .or. timers%after /= 88) error stop 99
  end subroutine

  subroutine names()
    character(len=40) :: name
    character(len=9) :: unpadded = 'step 1abc'
    integer :: pass
    do pass = 1, 6
      write (name, '(a,i0)') 'step ', 1 + 10 * mod(pass, 2)
      call tau_start(name)
      call tau_stop(trim(name))
    end do
    call tau_start(unpadded(1:6))
    call tau_start('  step 11' // char(0) // 'junk')
    call tau_stop('step 11')
    call tau_stop('step 1')
  end subroutine

  subroutine phases()
    integer, save :: whole(2) = 0, numbered(2) = 0, renamed(2) = 0, counter = 0
    integer :: pass
    call tau_phase_create_static(whole, 'solve')
    call tau_phase_start(whole)
    do pass = 5, 6
      call tau_phase_dynamic_iter(pass, numbered, 'step  ')
      call tau_phase_start(numbered)
      call tau_profile_timer_dynamic(renamed, 'pass ' // achar(48 + pass))
      call tau_profile_start(renamed)
      call tau_profile_stop(renamed)
      call tau_dynamic_timer_start(counter, 'sweep  ')
      call tau_dynamic_timer_stop(counter, 'sweep')
      call tau_phase_stop(numbered)
    end do
    call tau_phase_stop(whole)
    call tau_static_phase_start('output')
    call tau_dynamic_phase_start(counter, 'file')
    call tau_dynamic_phase_stop(counter, 'file')
    call tau_static_phase_stop('output')
  end subroutine

  subroutine events()
    integer, save :: plain(2) = 0, in_context(2) = 0
    real(8), allocatable :: cells(:)
    call tau_register_event(plain, 'residual   ')
    call tau_register_context_event(in_context, 'size')
    call tau_start('step')
    call tau_event(plain, 0.5d0)
    call tau_context_event(in_context, 8d0)
    call tau_profile_param_1l('cells ', 100)
    allocate (cells(100))
    call tau_alloc(cells, 12, 800, 'a.f90, variable=cells')
    call tau_dealloc(cells, 14, 'a.f90, variable=cells')
    call tau_track_memory_here()
    call tau_track_memory_footprint_here()
    call tau_stop('step')
  end subroutine

  subroutine groups()
    include 'Profile/TauFAPI.h'
    integer, save :: named(2) = 0, masked(2) = 0
    integer :: pass
    call tau_profile_timer(named, 'SOLVER>named')
    call tau_profile_timer_group(masked, 'masked', TAU_IO)
    do pass = 1, 7
      select case (pass)
      case (2); call tau_disable_group_name('SOLVER  ')
      case (3); call tau_disable_group(TAU_IO)
      case (4); call tau_enable_group(TAU_IO)
      case (5); call tau_enable_all_groups()
      case (6); call tau_disable_instrumentation()
      case (7); call tau_enable_instrumentation()
      end select
      call tau_profile_start(named)
      call tau_profile_stop(named)
      call tau_profile_start(masked)
      call tau_profile_stop(masked)
    end do
  end subroutine

  subroutine files()
    character(len=20) :: prefix = 'early', value = 'a < b'
    call tau_profile_set_node(2)
    call tau_metadata('input  ', value)
    call tau_start('before')
    call tau_stop('before')
    call tau_db_dump_prefix(prefix)
    call tau_profile_snapshot_1l('step  ', 3)
    call tau_db_purge()
    call tau_db_dump()
  end subroutine

  subroutine racing()
    integer, save :: timers(2, 200) = 0, event(2) = 0
    character(len=16) :: name
    integer :: each
    !$omp parallel num_threads(4) private(each, name)
    do each = 1, 200
      write (name, '(i0)') each
      call tau_profile_timer(timers(:, each), name)
      call tau_profile_start(timers(:, each))
      call tau_register_event(event, 'each')
      call tau_event(event, 1d0)
      call tau_profile_stop(timers(:, each))
    end do
    !$omp end parallel
  end subroutine

  subroutine uncreated()
    integer, save :: timer(2) = 0
    call tau_profile_start(timer)
    call tau_stop('never started')
  end subroutine
end program
