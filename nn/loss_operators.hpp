#pragma once

#include <concepts>
#include <iosfwd>
#include <string>

#include "autograd/fallback.hpp"
#include "nn/losses.hpp"

// Beside a tensor or a number, a Loss stands for its mean, as a loss does in PyTorch. Each of these
// gives way to a program's own definition: see autograd/fallback.hpp.

namespace heed {

// The mean plus a scalar, such as loss + 0.1F * penalty. The result keeps the loss's count.
Loss operator+(detail::Given<Loss> loss, detail::Given<Tensor> term);
Loss operator+(detail::Given<Tensor> term, detail::Given<Loss> loss);
Loss operator-(detail::Given<Loss> loss, detail::Given<Tensor> term);
Loss operator-(detail::Given<Tensor> term, detail::Given<Loss> loss);

// A multiple of the mean. It is a tensor, so that a + 0.1F * b weighs two losses as it says,
// whatever their counts.
Tensor operator*(detail::Given<float> weight, detail::Given<Loss> loss);
Tensor operator*(detail::Given<Loss> loss, detail::Given<float> weight);
Tensor operator/(detail::Given<Loss> loss, detail::Given<float> divisor);
Tensor operator-(detail::Given<Loss> loss);

std::string to_string(detail::Given<Loss> loss);
std::ostream& operator<<(std::ostream& out, detail::Given<Loss> loss);

namespace detail::operators {
Loss& operator+=(Assigned<Loss> loss, Given<Tensor> term);
Loss& operator-=(Assigned<Loss> loss, Given<Tensor> term);
}  // namespace detail::operators

}  // namespace heed

// A partial specialisation, so that a program's own for Loss comes first.
template <std::same_as<heed::Loss> L>
struct fmt::formatter<L, char> : heed::detail::TensorFormatter {
  auto format(const L& loss, fmt::format_context& context) const {
    return heed::detail::TensorFormatter::format(loss.mean(), context);
  }
};
