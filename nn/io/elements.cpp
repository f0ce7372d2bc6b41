#include "nn/io/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "the files are little-endian");

// The top half of a float32.
float widen_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

// A sign, 5 bits of exponent with a bias of 15, and 10 of fraction.
float widen_float16(std::uint16_t bits) {
  const std::uint32_t exponent = bits >> 10 & 31U, fraction = bits & 1023U;
  const float size =
      exponent == 0
          ? static_cast<float>(fraction) * 0x1p-24F
          : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return bits >> 15 != 0 ? -size : size;
}

float narrow_float64(double value) {
  if (std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max()) {
    fail("the value {} is too large for float32", value);
  }
  return static_cast<float>(value);
}

template <class Stored>
float as_float(Stored value) {
  return static_cast<float>(value);
}

template <class Stored>
int as_int(Stored value) {
  if (!std::in_range<int>(value)) fail("the value {} is too large for an id", value);
  return static_cast<int>(value);
}

template <class Stored, auto Convert, class Result>
void convert_each(const char* from, int count, Result* to) {
  for (int i = 0; i < count; ++i, from += sizeof(Stored)) {
    Stored value{};
    std::memcpy(&value, from, sizeof value);  // `from` need not be aligned
    to[i] = Convert(value);
  }
}

template <class Stored, auto Convert>
constexpr ElementType real_type(std::string_view name, std::string_view numpy) {
  return {
      name,   numpy, sizeof(Stored), ElementType::Kind::real, convert_each<Stored, Convert, float>,
      nullptr};
}

template <class Stored>
constexpr ElementType whole_type(std::string_view name, std::string_view numpy,
                                 ElementType::Kind kind = ElementType::Kind::whole) {
  return {name,
          numpy,
          sizeof(Stored),
          kind,
          convert_each<Stored, as_float<Stored>, float>,
          convert_each<Stored, as_int<Stored>, int>};
}

constexpr ElementType element_types[] = {
    real_type<float, as_float<float>>("F32", "f4"),
    real_type<double, narrow_float64>("F64", "f8"),
    real_type<std::uint16_t, widen_float16>("F16", "f2"),
    real_type<std::uint16_t, widen_bfloat16>("BF16", ""),
    whole_type<std::uint8_t>("BOOL", "b1", ElementType::Kind::boolean),
    whole_type<std::uint8_t>("U8", "u1"),
    whole_type<std::int8_t>("I8", "i1"),
    whole_type<std::uint16_t>("U16", "u2"),
    whole_type<std::int16_t>("I16", "i2"),
    whole_type<std::uint32_t>("U32", "u4"),
    whole_type<std::int32_t>("I32", "i4"),
    whole_type<std::uint64_t>("U64", "u8"),
    whole_type<std::int64_t>("I64", "i8")};

const ElementType* find_type(std::string_view text, std::string_view ElementType::*field) {
  const ElementType* found = std::ranges::find(element_types, text, field);
  return text.empty() || found == std::end(element_types) ? nullptr : found;
}

}  // namespace

const ElementType* element_type(std::string_view name) {
  return find_type(name, &ElementType::name);
}
const ElementType* numpy_element_type(std::string_view code) {
  return find_type(code, &ElementType::numpy);
}

}  // namespace heed::detail
