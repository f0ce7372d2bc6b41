# Sets `variable` to the .cpp files under the given folders.
function(heed_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The flags for heed's own code. None of them reaches a user's targets.
function(heed_configure target)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -fno-semantic-interposition)
  if(HEED_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(HEED_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# A program made of one folder's sources.
function(heed_program target folder)
  heed_sources(sources ${folder})
  add_executable(${target} ${sources})
  heed_configure(${target})
  target_link_libraries(${target} PRIVATE heed::heed)
endfunction()
