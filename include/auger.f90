! Tells auger which part of a Fortran program is which, and when to sample.
!
! Compile this file with the program, and `use auger`. There is nothing to link (but -ldl before
! glibc 2.34). In a program that is not being profiled every call does nothing.
! This file may be copied into any project: MIT licence, like the rest of auger.
module auger
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: auger_pause, auger_resume, auger_region_begin, auger_region_end
  public :: auger_event_begin, auger_event_end

  ! As struct auger_api in auger.h.
  type, bind(c) :: api_table
    integer(c_size_t) :: size_bytes
    type(c_funptr) :: pause, resume, region_begin, region_end, event_begin, event_end
  end type

  interface auger_event_begin
    module procedure event_begin_32, event_begin_64
  end interface

  interface
    type(c_ptr) function dlsym(handle, name) bind(c, name="dlsym")
      import :: c_ptr, c_char
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function

    type(c_ptr) function dlerror() bind(c, name="dlerror")
      import :: c_ptr
    end function
  end interface

  abstract interface
    subroutine takes_nothing() bind(c)
    end subroutine

    subroutine takes_name(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    subroutine takes_number(number) bind(c)
      import :: c_long
      integer(c_long), value :: number
    end subroutine
  end interface

  ! One word, so that threads that look it up at the same time cannot see half of it.
  integer(c_intptr_t), parameter :: not_looked_up = -1
  integer(c_intptr_t), volatile, save :: table_address = not_looked_up

contains

  ! Null without the agent. Everything here is recursive, so that no variable is shared by threads.
  recursive function table()
    type(api_table), pointer :: table
    type(c_ptr) :: found
    if (table_address == not_looked_up) then
      found = dlsym(c_null_ptr, "auger_api_v1"//c_null_char)
      table_address = transfer(found, table_address)
      if (.not. c_associated(found)) found = dlerror()
    end if
    table => null()
    if (table_address /= 0) call c_f_pointer(transfer(table_address, found), table)
  end function

  recursive subroutine call_without_arguments(address)
    type(c_funptr), intent(in) :: address
    procedure(takes_nothing), pointer :: routine
    call c_f_procpointer(address, routine)
    call routine()
  end subroutine

  recursive subroutine auger_pause()
    type(api_table), pointer :: api
    api => table()
    if (associated(api)) call call_without_arguments(api%pause)
  end subroutine

  recursive subroutine auger_resume()
    type(api_table), pointer :: api
    api => table()
    if (associated(api)) call call_without_arguments(api%resume)
  end subroutine

  ! Trailing blanks are no part of the name.
  recursive subroutine auger_region_begin(name)
    character(*), intent(in) :: name
    character(len=len(name) + 1, kind=c_char) :: terminated
    type(api_table), pointer :: api
    procedure(takes_name), pointer :: routine
    integer :: length
    api => table()
    if (.not. associated(api)) return
    length = len_trim(name)
    terminated = name
    terminated(length + 1:length + 1) = c_null_char
    call c_f_procpointer(api%region_begin, routine)
    call routine(terminated)
  end subroutine

  recursive subroutine auger_region_end()
    type(api_table), pointer :: api
    api => table()
    if (associated(api)) call call_without_arguments(api%region_end)
  end subroutine

  recursive subroutine event_begin_64(number)
    integer(c_int64_t), intent(in) :: number
    type(api_table), pointer :: api
    procedure(takes_number), pointer :: routine
    api => table()
    if (.not. associated(api)) return
    call c_f_procpointer(api%event_begin, routine)
    call routine(int(number, c_long))
  end subroutine

  recursive subroutine event_begin_32(number)
    integer(c_int32_t), intent(in) :: number
    call event_begin_64(int(number, c_int64_t))
  end subroutine

  recursive subroutine auger_event_end()
    type(api_table), pointer :: api
    api => table()
    if (associated(api)) call call_without_arguments(api%event_end)
  end subroutine
end module
