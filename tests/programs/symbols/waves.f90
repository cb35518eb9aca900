! Module, private and internal procedures.
module physics
  implicit none
  private
  public :: advance
  real(8), volatile :: sink
contains
  subroutine damp(x)
    real(8), intent(inout) :: x
    sink = sink * x
    x = sink
  end subroutine
  subroutine advance(x, n)
    real(8), intent(inout) :: x
    integer, intent(in) :: n
    integer :: i
    !$omp parallel do
    do i = 1, n
      call damp(x)
    end do
  end subroutine
end module

program waves
  use physics
  implicit none
  real(8) :: x
  read (*, *) x
  call advance(x, int(x))
  call show()
contains
  subroutine show()
    print *, x
  end subroutine
end program
