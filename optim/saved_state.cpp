#include "optim/saved_state.hpp"

#include <cmath>

namespace heed::detail {
namespace {

// A float holds whole numbers exactly only up to this, so a count is saved as two digits.
constexpr std::int64_t count_digit = 1 << 24;

bool is_count_digit(float digit) { return digit >= 0 && digit < count_digit; }

}  // namespace

Tensor count_as_tensor(std::int64_t count) {
  const std::int64_t high = count / count_digit, low = count % count_digit;
  return Tensor(std::vector<float>{static_cast<float>(high), static_cast<float>(low)});
}

SavedState::SavedState(const std::vector<NamedTensor>& state, const char* user) : user_(user) {
  for (const auto& [name, tensor] : state) left_[name] = tensor;
}

Tensor SavedState::take(const std::string& name, const Shape& shape) {
  const auto found = left_.extract(name);
  if (!found || found.mapped().shape() != shape) {
    fail("{}: the state has no tensor {} of shape {}", user_, name, shape);
  }
  return found.mapped().clone();
}

std::int64_t SavedState::take_count(const std::string& name) {
  const std::vector<float> digits = take(name, {2}).to_vector();
  if (!is_count_digit(digits[0]) || !is_count_digit(digits[1])) {
    fail("{}: the state's {} is not a count", user_, name);
  }
  return std::llround(digits[0]) * count_digit + std::llround(digits[1]);
}

void SavedState::check_all_taken() const {
  if (!left_.empty()) fail("{}: the state has an extra tensor {}", user_, left_.begin()->first);
}

}  // namespace heed::detail
