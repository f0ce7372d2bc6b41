#include "nn/loss_operators.hpp"

#include <ostream>

#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/rearrange.hpp"

namespace heed {

using detail::Assigned, detail::Given;

// Each item takes the whole term, so the mean gains it once. A loss of no items becomes the term.
Loss operator+(Given<Loss> loss, Given<Tensor> term) {
  if (detail::operand("Loss + Tensor", term.value).numel() != 1) {
    detail::fail("a term added to a Loss must be a scalar, got shape {}: take its sum or mean",
                 term.value.shape());
  }
  const auto& [sum, count] = loss.value;
  const Tensor added = reshape(term.value, {});
  if (count <= 0) return {loss.value.mean() + added, 1};
  return {sum + static_cast<float>(count) * added, count};
}

Loss operator+(Given<Tensor> term, Given<Loss> loss) { return loss.value + term.value; }
Loss operator-(Given<Loss> loss, Given<Tensor> term) { return loss.value + -term.value; }

Loss operator-(Given<Tensor> term, Given<Loss> loss) {
  Loss negated = loss.value;
  return (negated *= -1) + term.value;
}

Tensor operator*(Given<float> weight, Given<Loss> loss) { return weight.value * loss.value.mean(); }
Tensor operator*(Given<Loss> loss, Given<float> weight) { return weight.value * loss.value.mean(); }
Tensor operator/(Given<Loss> loss, Given<float> divisor) {
  return loss.value.mean() / divisor.value;
}
Tensor operator-(Given<Loss> loss) { return -loss.value.mean(); }

std::string to_string(Given<Loss> loss) { return to_string(loss.value.mean()); }
std::ostream& operator<<(std::ostream& out, Given<Loss> loss) { return out << loss.value.mean(); }

Loss& operator+=(Assigned<Loss> a, Given<Loss> b) { return a.value = a.value + b.value; }

Loss& operator*=(Assigned<Loss> loss, Given<float> weight) {
  if (Tensor& sum = loss.value.sum; sum.defined()) sum = sum * weight.value;
  return loss.value;
}

Loss& operator/=(Assigned<Loss> loss, Given<float> divisor) {
  if (Tensor& sum = loss.value.sum; sum.defined()) sum = sum / divisor.value;
  return loss.value;
}

namespace detail::operators {
Loss& operator+=(Assigned<Loss> loss, Given<Tensor> term) {
  return loss.value = loss.value + term.value;
}
Loss& operator-=(Assigned<Loss> loss, Given<Tensor> term) {
  return loss.value = loss.value - term.value;
}
}  // namespace detail::operators

}  // namespace heed
