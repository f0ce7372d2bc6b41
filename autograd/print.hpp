#pragma once

#include <fmt/format.h>

namespace heed {

class Tensor;

namespace detail {

// "{}" prints a tensor's to_string(). A format for floats, such as "{:.3f}", applies to each value.
class TensorFormatter {
 public:
  constexpr auto parse(fmt::format_parse_context& context) {
    plain_ = context.begin() == context.end() || *context.begin() == '}';
    return number_.parse(context);
  }
  fmt::format_context::iterator format(const Tensor& x, fmt::format_context& context) const;

 private:
  fmt::formatter<float> number_;
  bool plain_ = true;
};

}  // namespace detail
}  // namespace heed
