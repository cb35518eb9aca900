program labels
  use auger
  implicit none
  character(len=20) :: name = "solve"
  integer :: step
  call burn(0.05)
  call auger_resume()
  do step = 1, 4
    if (step < 4) call auger_event_begin(step)
    if (step == 4) call auger_event_begin(5000000000_8)
    call auger_region_begin(name)
    call burn(0.05)
    call auger_region_end()
    call auger_event_end()
  end do
  call auger_pause()
  call burn(0.05)
contains
  subroutine burn(seconds)
    real, intent(in) :: seconds
    real :: start, now
    integer, volatile :: count
    integer :: i
    call cpu_time(start)
    do
      do i = 1, 500000
        count = i
      end do
      call cpu_time(now)
      if (now > start + seconds) exit
    end do
  end subroutine
end program
