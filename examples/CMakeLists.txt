# A project of your own that uses heed. Copy this folder anywhere, and:
#
#   cmake -B build && cmake --build build                  with an installed heed
#   cmake -B build -DHEED_GIT=URL && cmake --build build   with one fetched from git

cmake_minimum_required(VERSION 3.22)
project(heed_examples LANGUAGES CXX)

if(HEED_GIT)
  include(FetchContent)
  FetchContent_Declare(heed GIT_REPOSITORY ${HEED_GIT} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(heed)
else()
  find_package(heed REQUIRED)
endif()

add_executable(operation operation.cpp)
target_link_libraries(operation PRIVATE heed::core)
add_executable(gradient_penalty gradient_penalty.cpp)
target_link_libraries(gradient_penalty PRIVATE heed::core)

foreach(name tagger translator text_cnn head_ablation parameter_groups)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE heed::heed)
endforeach()
