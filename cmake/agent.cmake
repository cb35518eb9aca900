# glibc 2.34 moved these functions into libc under a new version, which no older one could load.
# Linking against an empty stand-in leaves them without a version, and names the old library.
function(add_link_stub name version)
  list(TRANSFORM ARGN REPLACE "(.+)" "char \\1(void) { return 0$<SEMICOLON> }\n")
  string(JOIN "" text ${ARGN})
  file(GENERATE OUTPUT stubs/${name}.c CONTENT "${text}")
  add_library(${name}_stub SHARED ${PROJECT_BINARY_DIR}/stubs/${name}.c)
  target_compile_options(${name}_stub PRIVATE -w)
  set_target_properties(${name}_stub PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
                                                LIBRARY_OUTPUT_DIRECTORY stubs)
endfunction()
add_link_stub(dl 2 dladdr dladdr1 dlerror dlopen dlsym dlvsym)
add_link_stub(pthread 0 pthread_attr_getstacksize pthread_getspecific pthread_key_create
              pthread_once pthread_setspecific)

# For each library that is loaded into the program, whose libc may be musl or an older glibc.
function(link_for_any_libc target)
  target_compile_options(${target} PRIVATE "SHELL:-include agent/state/any_libc.h")
  target_link_libraries(${target} PRIVATE dl_stub pthread_stub)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "")
endfunction()

# libauger.so, which is loaded into the profiled program. It links libc alone.
file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS src/agent/*.c src/walk/*.c)
list(FILTER agent_sources EXCLUDE REGEX "/src/agent/(compat/tools|memory)/")
list(APPEND agent_sources ${arch_folder}/stacks.c ${arch_folder}/unwinding.c)
add_library(auger_agent SHARED ${agent_sources} src/stream/definitions.c src/stream/sample_writer.c
                               src/stream/settings.c src/stream/writer.c)
set_target_properties(auger_agent PROPERTIES OUTPUT_NAME auger)
set_source_files_properties(src/agent/state/bytes.c PROPERTIES COMPILE_OPTIONS -ffreestanding)

# `record --memory` loads this in its place, so that a profile of time wraps no allocator.
file(GLOB memory_sources CONFIGURE_DEPENDS src/agent/memory/*.c)
add_library(auger_memory_agent SHARED $<TARGET_OBJECTS:auger_agent> ${memory_sources})
set_target_properties(auger_memory_agent PROPERTIES OUTPUT_NAME auger-memory)

foreach(agent auger_agent auger_memory_agent)
  set_target_properties(${agent} PROPERTIES C_VISIBILITY_PRESET hidden)
  # No calls that the source does not show: neither fortified ones, nor a loop turned into memcpy.
  target_compile_options(${agent} PRIVATE -U_FORTIFY_SOURCE -fno-stack-protector -fno-plt)
  # Binding at load keeps the loader out of the handler.
  target_link_options(${agent} PRIVATE "LINKER:-z,now,-z,defs,-z,initfirst,-z,nodelete"
                      "LINKER:-z,noexecstack,-Bsymbolic-functions"
                      "LINKER:--version-script,${arch_folder}/versions.map")
  link_for_any_libc(${agent})
endforeach()

# gperftools' name for it, in a folder of its own so that it hides the real one only when asked to.
add_custom_command(TARGET auger_agent POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/lib/auger
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../libauger.so
          ${PROJECT_BINARY_DIR}/lib/auger/libprofiler.so.0)
install(TARGETS auger_agent auger_memory_agent DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/lib/auger/libprofiler.so.0 DESTINATION lib/auger)
