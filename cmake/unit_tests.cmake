# Each tests/unit/*_test.c is a cmocka program; the other files there are helpers for all of them.
find_library(cmocka_LIBRARY cmocka REQUIRED)
file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/*_test.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS tests/unit/*.c)
list(REMOVE_ITEM unit_helpers ${unit_tests})

add_library(unit_helpers STATIC ${unit_helpers})
target_link_libraries(unit_helpers PUBLIC auger_core ${cmocka_LIBRARY})
target_compile_options(unit_helpers PUBLIC -O0)
target_compile_definitions(unit_helpers PUBLIC TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")

foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_helpers)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
