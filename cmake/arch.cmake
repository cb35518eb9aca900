# The folder that implements src/arch's headers; src/arch/arch.h makes the same choice.
set(arch_folder ${PROJECT_SOURCE_DIR}/src/arch/${CMAKE_SYSTEM_PROCESSOR})
if(NOT EXISTS ${arch_folder})
  message(FATAL_ERROR "auger does not run on ${CMAKE_SYSTEM_PROCESSOR}: see docs/reference/limits.md")
endif()
# One meaning of char, for names and files that pass between the two.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char)
endif()
# Every build reads every architecture's machine code.
file(GLOB arch_sources CONFIGURE_DEPENDS ${arch_folder}/*.c src/arch/*/code/*.c)
