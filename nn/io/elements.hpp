#pragma once

#include <cstdint>
#include <string_view>

// The types of element that files hold, and their conversion to heed's own.

namespace heed::detail {

struct ElementType {
  enum class Kind { real, whole, boolean };

  std::string_view name;   // in safetensors
  std::string_view numpy;  // in NumPy, without the byte order; it has no bfloat16
  int bytes;
  Kind kind;
  // Each converts `count` little-endian elements, and fails if one does not fit.
  void (*to_floats)(const char* from, int count, float* to);
  void (*to_ints)(const char* from, int count, int* to);  // null for real numbers
};

// Null if there is no such type.
const ElementType* element_type(std::string_view name);
const ElementType* numpy_element_type(std::string_view code);

}  // namespace heed::detail
