# Users get a copy of the headers that heed.hpp and the topic headers in heed/ reach, in which
# "nn/linear.hpp" has become <heed/nn/linear.hpp>. So a project's own nn/ or models/ neither hides
# heed's nor is hidden.

set(heed_public_headers ${PROJECT_BINARY_DIR}/include)
file(GLOB umbrellas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} heed/*.hpp)
list(APPEND umbrellas heed.hpp heed_core.hpp)
set(reached ${umbrellas})
set(waiting ${umbrellas})
while(waiting)
  list(POP_FRONT waiting header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"([^\"]*/[^\"]*)\"" "#include <heed/\\1>" text "${text}")
  string(REGEX REPLACE "#include \"(heed[a-z_]*.hpp)\"" "#include <\\1>" text "${text}")
  if(header IN_LIST umbrellas)
    file(CONFIGURE OUTPUT ${heed_public_headers}/${header} CONTENT "@text@" @ONLY)
  else()
    file(CONFIGURE OUTPUT ${heed_public_headers}/heed/${header} CONTENT "@text@" @ONLY)
  endif()

  file(STRINGS ${header} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  list(REMOVE_ITEM includes ${reached})
  list(APPEND reached ${includes})
  list(APPEND waiting ${includes})
endwhile()
