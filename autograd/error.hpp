#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace heed {

// Every failure in heed. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> message,
                       const Arguments&... arguments) {
  throw Error(fmt::format(message, arguments...));
}

// Lets fmt print any type that has a `to_string`.
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  template <class T>
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", to_string(value));
  }
};

}  // namespace detail
}  // namespace heed
