# The modules that `auger record` has Racket load. They stay source, which any version can read.
file(GLOB racket_modules CONFIGURE_DEPENDS bindings/racket/*.rkt)
foreach(module ${racket_modules})
  get_filename_component(name ${module} NAME)
  configure_file(${module} lib/auger/racket/${name} COPYONLY)
endforeach()
install(FILES ${racket_modules} DESTINATION lib/auger/racket)
