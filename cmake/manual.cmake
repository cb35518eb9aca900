# The man page and the completions, made from the table of commands, and the manual.
file(GLOB manual_sources CONFIGURE_DEPENDS packaging/manual/*.c)
add_executable(write_manual ${manual_sources})
target_link_libraries(write_manual PRIVATE auger_core)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)
add_custom_target(manual ALL)

function(write_manual language template path)
  set(output ${PROJECT_BINARY_DIR}/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(OUTPUT ${output} COMMAND write_manual ${language} ${template} ${output}
                     DEPENDS write_manual ${template} VERBATIM)
  target_sources(manual PRIVATE ${output})
  install(FILES ${output} DESTINATION ${folder})
endfunction()

set(templates ${PROJECT_SOURCE_DIR}/packaging/manual)
configure_file(${templates}/auger.1.in generated/auger.1.in @ONLY)
write_manual(man ${PROJECT_BINARY_DIR}/generated/auger.1.in share/man/man1/auger.1)
write_manual(bash ${templates}/auger.bash share/bash-completion/completions/auger)
write_manual(zsh ${templates}/auger.zsh share/zsh/site-functions/_auger)
write_manual(fish ${templates}/auger.fish share/fish/vendor_completions.d/auger.fish)

install(FILES README.md LICENSE DESTINATION share/doc/auger)
install(DIRECTORY docs DESTINATION share/doc/auger)
