find_package(Catch2 REQUIRED)
include(Catch)

# Catch2 3 ships its main(). With version 2 it is compiled here, once.
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  set(catch_main Catch2::Catch2WithMain)
else()
  add_library(heed_catch_main STATIC main.cpp)
  target_compile_features(heed_catch_main PUBLIC cxx_std_20)
  target_compile_options(heed_catch_main PRIVATE -O0)
  target_link_libraries(heed_catch_main PUBLIC Catch2::Catch2)
  set(catch_main heed_catch_main)
endif()

# One program for each folder of tests. The work is in the library, so the tests themselves are
# left unoptimised, which builds them several times faster.
function(heed_tests folder library)
  heed_sources(sources ${folder})
  list(FILTER sources EXCLUDE REGEX "/promises/programs/")  # each has a main() of its own
  add_executable(test_${folder} ${sources})
  heed_configure(test_${folder})
  target_compile_options(test_${folder} PRIVATE -O0)
  target_compile_definitions(test_${folder} PRIVATE
    HEED_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures"
    HEED_SOURCE="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${folder} PRIVATE ${library} ${catch_main} nlohmann_json::nlohmann_json)
  catch_discover_tests(test_${folder} TEST_PREFIX "${folder}: ")
endfunction()

heed_tests(autograd heed::core)
target_link_libraries(test_autograd PRIVATE OpenMP::OpenMP_CXX)
heed_tests(nn heed::core)
heed_tests(optim heed::core)
if(HEED_CORE_ONLY)
  return()
endif()

heed_tests(viz heed::heed)
heed_tests(datasets heed::heed)
target_link_libraries(test_datasets PRIVATE ZLIB::ZLIB PkgConfig::heed_archive)
heed_tests(models heed::heed)
heed_tests(training heed::heed)
heed_tests(docs heed::core)

add_library(heed_plugin MODULE plugin/plugin.cpp)
heed_configure(heed_plugin)
target_compile_options(heed_plugin PRIVATE -O0)
target_link_libraries(heed_plugin PRIVATE heed::heed)
heed_tests(hosting heed::core)
target_link_libraries(test_hosting PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(test_hosting PRIVATE HEED_PLUGIN="$<TARGET_FILE:heed_plugin>")
add_dependencies(test_hosting heed_plugin)

if(HEED_BUILD_PROGRAMS)
  heed_tests(cli heed::heed)
  target_link_libraries(test_cli PRIVATE ZLIB::ZLIB)
  add_dependencies(test_cli heed)
  target_compile_definitions(test_cli PRIVATE HEED_PROGRAM="$<TARGET_FILE:heed>")
endif()

# The promise that what was written for release 1.0 keeps working: its API, its commands, and
# programs that never change.
if(HEED_BUILD_PROGRAMS)
  heed_tests(promises heed::heed)
  add_dependencies(test_promises heed)
  target_compile_definitions(test_promises PRIVATE
    HEED_PROGRAM="$<TARGET_FILE:heed>"
    HEED_TUTORIALS="${PROJECT_BINARY_DIR}/tutorials")
endif()
foreach(name IN ITEMS own_names structured_bindings)
  add_executable(frozen_${name} promises/programs/${name}.cpp)
  heed_configure(frozen_${name})
  target_compile_options(frozen_${name} PRIVATE -O0)
  target_link_libraries(frozen_${name} PRIVATE heed::heed)
  add_test(NAME "promises: ${name}" COMMAND frozen_${name} ${name}.safetensors)
endforeach()

# Programs that the scripts in fixtures/, pretrained/ and mpi/ drive.
if(HEED_BUILD_PROGRAMS)
  heed_program(heed_print_tokens pretrained/tokens)
  heed_program(heed_causal_driver pretrained/causal)
  foreach(program IN ITEMS heed_print_tokens heed_causal_driver)
    target_compile_options(${program} PRIVATE -O0)
    target_link_libraries(${program} PRIVATE nlohmann_json::nlohmann_json)
  endforeach()
  heed_program(heed_print_logits tools)
  heed_program(heed_agreement mpi)
  target_compile_options(heed_agreement PRIVATE -O0)
  if(MPI_CXX_FOUND)  # it can also act as a host that calls MPI_Init
    target_compile_definitions(heed_agreement PRIVATE HEED_MPI)
    target_link_libraries(heed_agreement PRIVATE MPI::MPI_CXX)
  endif()

  # examples/ is a project of its own. Compiling it here keeps it current, and lets the linter see
  # it. The same goes for the fuzzer.
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp fuzz/*.cpp)
  add_library(heed_examples OBJECT ${examples})
  heed_configure(heed_examples)
  set_target_properties(heed_examples PROPERTIES UNITY_BUILD OFF)
  target_compile_options(heed_examples PRIVATE -O0)
  target_compile_definitions(heed_examples PRIVATE HEED_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
  target_link_libraries(heed_examples PRIVATE heed::heed)
endif()
