# What a profiled program may use: auger.h and the Fortran, Python and Racket modules.
install(FILES include/auger.h include/auger.f90 DESTINATION include)
install(DIRECTORY bindings/python/auger DESTINATION share/auger/python PATTERN __pycache__ EXCLUDE)

# For find_package(auger) and pkg-config. Each finds the prefix from its own place.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(generated/auger-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
configure_file(packaging/auger.pc.in generated/auger.pc @ONLY)
install(FILES packaging/auger-config.cmake ${PROJECT_BINARY_DIR}/generated/auger-config-version.cmake
        DESTINATION lib/cmake/auger)
install(FILES ${PROJECT_BINARY_DIR}/generated/auger.pc DESTINATION lib/pkgconfig)

# The modules that `auger record` has Racket load. They stay source, which any version can read.
file(GLOB racket_modules CONFIGURE_DEPENDS bindings/racket/*.rkt)
foreach(module ${racket_modules})
  get_filename_component(name ${module} NAME)
  configure_file(${module} lib/auger/racket/${name} COPYONLY)
endforeach()
install(FILES ${racket_modules} DESTINATION lib/auger/racket)
