# Embeds the scripts of the pictures in the binary, through viewer_sources.
set(flame_script ${PROJECT_SOURCE_DIR}/viewer/flame-svg.js)
set(viewer_sources ${PROJECT_BINARY_DIR}/generated/embedded.c)
configure_file(src/report/pictures/embedded.c.in ${viewer_sources} @ONLY)
set_source_files_properties(${viewer_sources} PROPERTIES OBJECT_DEPENDS "${flame_script}")
