# What lets auger stand in for other tools. All of it goes into folders of its own, so that it hides
# the real ones only when asked to.
set(drop_in_folder ${PROJECT_BINARY_DIR}/lib/auger)

file(GLOB tool_sources CONFIGURE_DEPENDS src/agent/compat/tools/*.c)
add_library(auger_tools MODULE ${tool_sources})
set_target_properties(auger_tools PROPERTIES OUTPUT_NAME auger-tools C_VISIBILITY_PRESET hidden
                                             LIBRARY_OUTPUT_DIRECTORY ${drop_in_folder})
target_link_options(auger_tools PRIVATE "LINKER:-z,defs,-z,nodelete")
target_link_libraries(auger_tools PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS auger_tools DESTINATION lib/auger)

file(MAKE_DIRECTORY ${drop_in_folder}/bin)
file(CREATE_LINK ../libauger.so ${drop_in_folder}/libprofiler.so SYMBOLIC)
install(FILES ${drop_in_folder}/libprofiler.so DESTINATION lib/auger)
install(FILES packaging/libprofiler.pc DESTINATION lib/auger/pkgconfig)
install(DIRECTORY include/gperftools include/google DESTINATION include/auger)
foreach(name pprof vtune)
  file(CREATE_LINK ../../../bin/auger ${drop_in_folder}/bin/${name} SYMBOLIC)
  install(FILES ${drop_in_folder}/bin/${name} DESTINATION lib/auger/bin)
endforeach()
