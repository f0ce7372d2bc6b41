#pragma once

#include <concepts>

// A program may have its own `x += y` or `x * mask`. heed's versions must then give way, so their
// parameters are the wrappers below. Reaching a wrapper takes a user-defined conversion, which
// overload resolution ranks below every way of reaching a program's own parameter.

namespace heed::detail {

// An operand that is read.
template <class T>
struct Given {
  template <std::convertible_to<const T&> From>
  Given(const From& from) : value(from) {}

  const T& value;
};

template <>
struct Given<float> {
  template <std::convertible_to<float> From>
  Given(const From& from) : value(static_cast<float>(from)) {}

  float value;
};

// The left side of an assignment such as +=.
template <class T>
struct Assigned {
  Assigned(T& variable) : value(variable) {}

  T& value;
};

// Tensors, ids and masks derive from this, which makes C++ look for their operators here too.
namespace operators {
struct Lookup {};
}  // namespace operators

}  // namespace heed::detail
