# Generates the code for pprof's messages, as protobuf_sources. It is made when configuring, so that
# the linter finds its header without a build.
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  message(FATAL_ERROR "protoc-c is missing: install protobuf-c's compiler")
endif()
set(schema ${PROJECT_SOURCE_DIR}/src/formats/pprof.proto)
set(protobuf_sources ${PROJECT_BINARY_DIR}/generated/pprof.pb-c.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
if(${schema} IS_NEWER_THAN ${protobuf_sources})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
  execute_process(COMMAND ${PROTOC_C} --c_out=${PROJECT_BINARY_DIR}/generated
                          --proto_path=${PROJECT_SOURCE_DIR}/src/formats ${schema}
                  RESULT_VARIABLE status)
  if(status)
    message(FATAL_ERROR "protoc-c failed on ${schema}")
  endif()
endif()
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)
