#pragma once

#include <string>
#include <string_view>

// A message that advises changing an option names it through option(), as a C++ caller writes it:
//
//   fail("{} is not UTF-8; set {}", file, option(".encoding"));
//
// A program with a command line sets `respell_option`, and its users are told the flag instead.
// Only the argument of option() is respelled, so a user's text in the same message never is.

namespace heed::detail {

// Set once, before any other thread starts.
inline std::string (*respell_option)(std::string_view) = nullptr;

inline std::string option(std::string_view in_cpp) {
  return respell_option != nullptr ? respell_option(in_cpp) : std::string(in_cpp);
}

}  // namespace heed::detail
