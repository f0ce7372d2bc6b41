# Sets `variable` to the .cpp files under the given folders.
function(heed_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Compiles each folder's sources as one file, which reads the headers once instead of dozens of
# times. Highway's kernels include themselves, so they stay apart.
function(heed_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes_itself REGEX "foreach_target")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# The flags for heed's own code. None of them reaches a user's targets.
function(heed_configure target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -fno-semantic-interposition)
  # A project that names no build type would otherwise get kernels many times slower.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
  if(HEED_UNITY_BUILD)
    heed_compile_by_folder(${target})
  endif()
  if(HEED_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(HEED_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# Lets the target's sources say #include "FILE.inc" for a string literal of each text file.
function(heed_embed target)
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    file(CONFIGURE OUTPUT embedded/${file}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# A program made of one folder's sources.
function(heed_program target folder)
  heed_sources(sources ${folder})
  add_executable(${target} ${sources})
  heed_configure(${target})
  target_link_libraries(${target} PRIVATE heed::heed)
endfunction()
