# find_package(auger) gives:
#   auger::auger          link it to include <auger.h>
#   auger::command        the program, for add_test() and add_custom_target()
#   auger_FORTRAN_SOURCE  the Fortran module, to add to a target's sources
get_filename_component(auger_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(auger_PREFIX "${auger_PREFIX}/../../.." ABSOLUTE)
set(auger_FORTRAN_SOURCE "${auger_PREFIX}/include/auger.f90")

if(NOT TARGET auger::auger)
  add_library(auger::auger INTERFACE IMPORTED)
  set_target_properties(auger::auger PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${auger_PREFIX}/include"
                        INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
  add_executable(auger::command IMPORTED)
  set_target_properties(auger::command PROPERTIES IMPORTED_LOCATION "${auger_PREFIX}/bin/auger")
endif()
