cmake_minimum_required(VERSION 3.22)
project(heed VERSION 1.1.0 LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # heed has none, and scanning undoes a unity build

option(HEED_BUILD_PROGRAMS "Build the heed program, the demo, the tutorials and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HEED_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEED_CORE_ONLY "Build only heed::core, which needs fewer libraries" OFF)
option(HEED_UNITY_BUILD "Compile a folder at a time: quicker at first, slower after an edit" ON)
option(HEED_USE_MPI "Train across machines, if Open MPI or MPICH is installed" ON)
option(HEED_WERROR "Treat warnings in heed's own code as errors" OFF)
option(HEED_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(HEED_FUZZ "Build the fuzzer of the file readers; needs Clang" OFF)
set(HEED_PLAYGROUND ${PROJECT_SOURCE_DIR}/playground CACHE PATH "The folder of a learner's programs")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

include(cmake/dependencies.cmake)
include(cmake/headers.cmake)
include(cmake/targets.cmake)
heed_find_core_dependencies()
find_package(nlohmann_json 3.9 REQUIRED)

# heed::core: tensors, layers and optimisers.
heed_sources(core_sources autograd nn optim)
add_library(heed_core STATIC ${core_sources})
add_library(heed::core ALIAS heed_core)
heed_configure(heed_core)
target_include_directories(heed_core INTERFACE $<BUILD_INTERFACE:${heed_public_headers}>)
target_compile_features(heed_core PUBLIC cxx_std_20)
# 2*HWY_NEON is HWY_NEON_WITHOUT_AES, which Highway names only from version 1.0.4.
target_compile_definitions(heed_core PRIVATE
  HEED_VERSION="${PROJECT_VERSION}"
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|(2*HWY_NEON)|HWY_EMU128|HWY_SCALAR))")
target_link_libraries(heed_core
  PUBLIC fmt::fmt
  PRIVATE PkgConfig::heed_openblas OpenMP::OpenMP_CXX PkgConfig::heed_highway
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# heed::heed: the core, with text, models and training.
if(NOT HEED_CORE_ONLY)
  heed_find_text_dependencies()
  set(MPI_CXX_FOUND FALSE)
  if(HEED_USE_MPI)
    heed_find_mpi(QUIET)
  endif()
  heed_sources(library_sources viz datasets models training)
  add_library(heed_library STATIC ${library_sources})
  add_library(heed::heed ALIAS heed_library)
  heed_configure(heed_library)
  heed_embed(heed_library datasets/toy/chat_topics.txt viz/attention_page.css viz/attention_page.js)
  set_target_properties(heed_library PROPERTIES OUTPUT_NAME heed)
  target_link_libraries(heed_library
    PUBLIC heed::core
    PRIVATE PkgConfig::heed_sentencepiece PkgConfig::heed_utf8proc PkgConfig::heed_archive
            PkgConfig::heed_pcre2 ZLIB::ZLIB Iconv::Iconv Threads::Threads
            $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  if(MPI_CXX_FOUND)
    target_link_libraries(heed_library PRIVATE MPI::MPI_CXX)
    set_source_files_properties(training/collectives.cpp PROPERTIES COMPILE_DEFINITIONS HEED_MPI)
  endif()
endif()

if(HEED_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(HEED_BUILD_PROGRAMS AND NOT HEED_CORE_ONLY)
  find_package(CLI11 2 REQUIRED)
  find_package(tomlplusplus 3 REQUIRED)
  pkg_check_modules(heed_edit REQUIRED IMPORTED_TARGET libedit)
  heed_program(heed cli)
  target_link_libraries(heed PRIVATE
    CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus PkgConfig::heed_edit)
  heed_program(heed_demo demo)
  heed_program(heed_bench bench/workloads)
  target_link_libraries(heed_bench PRIVATE CLI11::CLI11)
  heed_program(heed_bench_t5 bench/t5)
  target_link_libraries(heed_bench_t5 PRIVATE nlohmann_json::nlohmann_json)
  heed_program(heed_bench_recompute bench/recompute)
  add_subdirectory(tutorials)
endif()

if(HEED_FUZZ)
  heed_program(heed_fuzz tests/fuzz)
  target_compile_definitions(heed_fuzz PRIVATE HEED_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
  target_link_options(heed_fuzz PRIVATE -fsanitize=fuzzer)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT HEED_CORE_ONLY)
  include(cmake/install.cmake)
endif()
