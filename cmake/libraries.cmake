# The libraries of the `auger` command, as the target auger_libraries.
#
# conda and CVMFS put their own libsqlite3, libz and libzstd on LD_LIBRARY_PATH. So each library is
# linked statically where the system has an archive, and otherwise pinned by DT_RPATH, which the
# loader searches first.
add_library(auger_libraries INTERFACE)
if(AUGER_STATIC_LIBRARIES)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
endif()

# Any further argument is the name of its file, which is tried first.
function(find_required name header)
  find_library(${name}_LIBRARY NAMES ${ARGN} ${name})
  find_path(${name}_INCLUDE ${header})
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE)
    message(FATAL_ERROR "lib${name} or its header ${header} is missing: install its development "
                        "package, or name its prefix in CMAKE_PREFIX_PATH")
  endif()
  target_include_directories(auger_libraries SYSTEM INTERFACE ${${name}_INCLUDE})
endfunction()

function(use_library name header)
  find_required(${name} ${header})
  target_link_libraries(auger_libraries INTERFACE ${${name}_LIBRARY})
  list(APPEND used_files ${${name}_LIBRARY})
  set(used_files ${used_files} PARENT_SCOPE)
endfunction()

# A library stands before those that it needs.
use_library(dw elfutils/libdw.h)
use_library(elf libelf.h)
use_library(iberty libiberty/demangle.h)
use_library(sqlite3 sqlite3.h)
use_library(csv csv.h)
use_library(utf8proc utf8proc.h)
use_library(protobuf-c protobuf-c/protobuf-c.h)
use_library(zstd zstd.h)
use_library(lzma lzma.h)
use_library(bz2 bzlib.h)
use_library(z zlib.h)
use_library(deflate libdeflate.h)
use_library(xxhash xxhash.h)
use_library(Zydis Zydis/Zydis.h)

# Capstone is not linked, but loaded when it is needed.
find_required(capstone capstone/capstone.h libcapstone.so)

# A build that is meant to stand alone takes these two along: Debian has no archive of Zydis.
set(carried_files ${Zydis_LIBRARY} ${capstone_LIBRARY})
list(APPEND used_files ${capstone_LIBRARY})
list(FILTER used_files EXCLUDE REGEX "\\.a$")
foreach(library ${used_files})
  get_filename_component(folder ${library} DIRECTORY)
  if(AUGER_STATIC_LIBRARIES AND library IN_LIST carried_files)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
    string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" soname "${headers}")
    get_filename_component(file ${library} REALPATH)
    configure_file(${file} lib/auger/${soname} COPYONLY)
    install(FILES ${PROJECT_BINARY_DIR}/lib/auger/${soname} DESTINATION lib/auger)
    set(folder $ORIGIN/../lib/auger)
  endif()
  list(APPEND CMAKE_INSTALL_RPATH ${folder})
endforeach()
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
target_link_options(auger_libraries INTERFACE LINKER:--disable-new-dtags)

find_package(Threads REQUIRED)
# Timers are in librt before glibc 2.34.
target_link_libraries(auger_libraries INTERFACE Threads::Threads m rt ${CMAKE_DL_LIBS})
