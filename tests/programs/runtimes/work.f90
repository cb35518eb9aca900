module physics
contains
  function hot_spot(rounds) result(total)
    integer, intent(in) :: rounds
    real(8) :: total
    integer :: i
    total = 0
    !$omp parallel do reduction(+:total) num_threads(2)
    do i = 1, rounds
      total = total + sin(real(i, 8))
    end do
  end function
end module

program simulation
  use physics
  if (abs(hot_spot(20000000)) < 10) print '(a)', 'ok'
end program
