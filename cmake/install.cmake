include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(DIRECTORY ${heed_public_headers}/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/heed)
set_target_properties(heed_core PROPERTIES EXPORT_NAME core)
set_target_properties(heed_library PROPERTIES EXPORT_NAME heed)
install(TARGETS heed_core EXPORT heedCore INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS heed_library EXPORT heedLibrary)
install(EXPORT heedCore NAMESPACE heed:: DESTINATION ${package_folder})
install(EXPORT heedLibrary NAMESPACE heed:: DESTINATION ${package_folder})
configure_file(cmake/heedConfig.cmake.in heedConfig.cmake @ONLY)
# A program written for one release works with every later one.
write_basic_package_version_file(heedConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/heedConfig.cmake ${PROJECT_BINARY_DIR}/heedConfigVersion.cmake
              cmake/dependencies.cmake
        DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
if(HEED_BUILD_PROGRAMS)
  set_target_properties(heed PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)  # such as conda's
  install(TARGETS heed)
endif()

# The libraries are static, so a program that uses them links theirs too.
set(depends libopenblas-openmp-dev libhwy-dev libfmt-dev libsentencepiece-dev libutf8proc-dev
            libarchive-dev libpcre2-dev zlib1g-dev pkg-config)
if(MPI_CXX_FOUND)
  list(APPEND depends libopenmpi-dev)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The heed project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A C++ autograd library and a zoo of attention models")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_STRIP_FILES ON)
include(CPack)
