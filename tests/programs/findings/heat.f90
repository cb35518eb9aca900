! Walks its arrays across their order in memory, in an OpenMP region.
program heat
  implicit none
  integer, parameter :: n = 700
  real(8), save :: u(n,n) = 1, v(n,n) = 0
  real :: seconds = 0
  do while (seconds < 0.4)
    call relax(u, v)
    call cpu_time(seconds)
  end do
  print *, v(2, 2)
contains
  subroutine relax(u, v)
    real(8), intent(in) :: u(:,:)
    real(8), intent(inout) :: v(:,:)
    integer :: i, j
    !$omp parallel do private(j)
    do i = 2, n - 1
      do j = 2, n - 1  ! loop-order
        v(i,j) = 0.25d0 * (u(i-1,j) + u(i+1,j) + u(i,j-1) + u(i,j+1))
      end do
    end do
  end subroutine
end program
