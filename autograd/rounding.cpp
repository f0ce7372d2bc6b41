#include "autograd/rounding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "autograd/kernels/gemm.hpp"
#include "autograd/kernels/rounded_panels.hpp"
#include "autograd/kernels/rounded_product.hpp"

namespace heed::detail {
namespace {

// Adding just under half of the last bit that is kept rounds to the nearest. Adding that bit itself
// sends ties to the even neighbour.
float rounded_to_bfloat16(float x) {
  if (std::isnan(x)) return x;
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return std::bit_cast<float>((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000);
}

// The largest value becomes ±127, and the others the nearest whole numbers on that scale. Language
// models have a few huge activations. With short blocks, each coarsens only its own neighbours.
void round_to_int8(std::span<float> block) {
  float largest = 0;
  for (float x : block) largest = std::max(largest, std::abs(x)) + 0 * x;  // NaN if x is not finite
  const float inverse = largest > least_int8_range ? 127 / largest : 0;
  for (float& x : block) x = std::nearbyint(x * inverse) * (largest / 127);
}

}  // namespace

std::vector<float> rounded_rows(const Matrix& x, Precision precision) {
  std::vector<float> values(static_cast<std::size_t>(x.rows) * x.columns);
  for (int i = 0; i < x.rows; ++i) {
    const std::span<float> row(values.data() + std::ptrdiff_t{i} * x.columns, x.columns);
    for (int k = 0; k < x.columns; ++k) {
      row[k] = precision == Precision::bfloat16 ? rounded_to_bfloat16(*x.at(i, k)) : *x.at(i, k);
    }
    for (int k = 0; precision == Precision::int8 && k < x.columns; k += int8_block) {
      round_to_int8(row.subspan(k, std::min(int8_block, x.columns - k)));
    }
  }
  return values;
}

void round_and_multiply(const Matrix& a, const Matrix& b, Precision precision, const Product& c) {
  const bool storage_only = precision == Precision::bfloat16 && !multiplies_bfloat16();
  const std::vector<float> left = rounded_rows(a, storage_only ? Precision::float32 : precision);
  const std::vector<float> right = rounded_rows(b.transposed(), precision);
  multiply({left.data(), a.rows, a.columns}, Matrix{right.data(), b.columns, b.rows}.transposed(),
           c);
}

}  // namespace heed::detail
