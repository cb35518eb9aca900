cmake_minimum_required(VERSION 3.16)
project(auger VERSION 0.1.0 LANGUAGES C)

option(AUGER_UNIT_TESTS "Build only the unit tests, under ASan and UBSan" OFF)
option(AUGER_FUZZERS "Build only the fuzzers, with clang" OFF)
option(AUGER_QUICK_BUILD "Optimize only the agent" OFF)
option(AUGER_EMULATED_TESTS "Add the unit tests, without sanitizers" OFF)
option(AUGER_STATIC_LIBRARIES "Link each library statically where there is an archive" ON)

# Another compiler, or other flags, may find something new to warn of, which must not stop a user.
set(is_as_tested OFF)
if(EXISTS ${PROJECT_SOURCE_DIR}/.git AND NOT CMAKE_C_FLAGS AND CMAKE_C_COMPILER_ID STREQUAL GNU
   AND CMAKE_C_COMPILER_VERSION MATCHES "^12\\.")
  set(is_as_tested ON)
endif()
option(AUGER_WERROR "Make warnings errors" ${is_as_tested})

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE AUGER_VERSION="${PROJECT_VERSION}")
add_compile_options(-g -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -Wno-unused-result)
if(AUGER_WERROR)
  add_compile_options(-Werror)
endif()
include_directories(src include)
if(AUGER_UNIT_TESTS)
  add_compile_options(-O0 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options(-O2)
endif()

include(cmake/arch.cmake)
include(cmake/libraries.cmake)
include(cmake/protobuf.cmake)
if(AUGER_FUZZERS)
  include(cmake/fuzzers.cmake)
  return()
endif()
include(cmake/viewer.cmake)
include(cmake/remedies.cmake)

# Everything but the agent and main(), so that the unit tests link what the command runs.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(arch/.*|agent/.*|cli/main|record/launch/witness_main)\\.c$")
add_library(auger_core STATIC ${core_sources} ${arch_sources} ${protobuf_sources} ${viewer_sources}
            ${remedy_sources})
target_link_libraries(auger_core PUBLIC auger_libraries)
add_dependencies(auger_core viewer)
if(AUGER_QUICK_BUILD)
  target_compile_options(auger_core PRIVATE -O0 -g1 -Wno-format-truncation)
endif()

if(AUGER_UNIT_TESTS OR AUGER_EMULATED_TESTS)
  enable_testing()
  include(cmake/unit_tests.cmake)
endif()
if(AUGER_UNIT_TESTS)
  return()
endif()

add_executable(auger src/cli/main.c)
target_link_libraries(auger PRIVATE auger_core)
install(TARGETS auger DESTINATION bin)

add_executable(signal-witness src/record/launch/witness_main.c)
set_target_properties(signal-witness PROPERTIES RUNTIME_OUTPUT_DIRECTORY lib/auger INSTALL_RPATH "")
install(TARGETS signal-witness DESTINATION lib/auger)

# Built on demand, by tests and benchmarks.
foreach(tool decode_bytecode decode_instructions resolve_addresses generate_ranks generate_streams)
  add_executable(${tool} EXCLUDE_FROM_ALL tests/tools/${tool}.c)
  target_link_libraries(${tool} PRIVATE auger_core)
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)
endforeach()

include(cmake/agent.cmake)
include(cmake/drop_in.cmake)
include(cmake/bindings.cmake)
include(cmake/manual.cmake)
