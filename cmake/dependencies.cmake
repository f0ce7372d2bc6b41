# What heed links. The installed package uses this file too, so its names all begin with heed.

macro(heed_find_core_dependencies)
  find_package(PkgConfig REQUIRED)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  find_package(fmt 9 REQUIRED)
  pkg_check_modules(heed_openblas REQUIRED IMPORTED_TARGET openblas)
  pkg_check_modules(heed_highway REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
endmacro()

macro(heed_find_text_dependencies)
  find_package(Threads REQUIRED)
  find_package(ZLIB REQUIRED)
  find_package(Iconv REQUIRED)
  pkg_check_modules(heed_archive REQUIRED IMPORTED_TARGET libarchive)
  pkg_check_modules(heed_sentencepiece REQUIRED IMPORTED_TARGET sentencepiece)
  # From 0.2.2 its headers use absl::Status, but its pkg-config file does not say so.
  if(heed_sentencepiece_VERSION VERSION_GREATER_EQUAL 0.2.2)
    pkg_check_modules(heed_absl_status REQUIRED IMPORTED_TARGET absl_status)
    target_link_libraries(PkgConfig::heed_sentencepiece INTERFACE PkgConfig::heed_absl_status)
  endif()
  pkg_check_modules(heed_utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
  pkg_check_modules(heed_pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
endmacro()

# A function, so that the setting stays here. heed calls only MPI's C interface.
function(heed_find_mpi how)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI ${how} COMPONENTS CXX)
  set(MPI_CXX_FOUND ${MPI_CXX_FOUND} PARENT_SCOPE)
endfunction()
