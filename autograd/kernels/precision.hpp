#pragma once

#include <cstdint>

namespace heed::detail {

// How a matrix product rounds its operands. Its sums and its result are float32 in every case.
// They are in order, from the finest to the coarsest.
enum class Precision : std::uint8_t {
  float32,
  bfloat16,  // the top half of a float32: the same range, with 8 significant bits in place of 24
  int8,      // whole numbers from -127 to 127, times one scale for each 64 along the depth
};

}  // namespace heed::detail
