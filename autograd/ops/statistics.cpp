#include "autograd/ops/statistics.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "autograd/graph.hpp"
#include "autograd/ops.hpp"

namespace heed {

namespace {

// From the first entry of `dim`, or from the last. x[i] is a term of y[i] and of every sum after
// it, so the gradient is the running sum of dy in the other direction.
Tensor running_sums(const Tensor& x, int dim, bool backwards) {
  const detail::Around a = detail::around(x.shape(), dim, "cumsum");
  Tensor y = Tensor::uninitialized(x.shape());
  const auto some_blocks = [&, in = x.data(), out = y.mutable_data()](int begin, int end) {
    std::vector<double> sums(a.inner);  // a long sum would drift in float
    for (int o = begin; o < end; ++o) {
      std::ranges::fill(sums, 0.0);
      for (int j = 0; j < a.size; ++j) {
        const int first = (o * a.size + (backwards ? a.size - 1 - j : j)) * a.inner;
        for (int i = 0; i < a.inner; ++i) {
          sums[i] += in[first + i];
          out[first + i] = static_cast<float>(sums[i]);
        }
      }
    }
  };
  detail::parallel_for(a.outer, std::int64_t{8} * a.size * a.inner, some_blocks);
  return detail::record_linear("cumsum", y, {x}, [=](const Tensor& dy, Gradients& dx) {
    dx[0] += running_sums(dy, dim, !backwards);
  });
}

}  // namespace

Tensor var(const Tensor& x) { return var(reshape(x, {detail::operand("var", x).numel()}), 0); }

Tensor var(const Tensor& x, int dim, bool keep_dim, int correction) {
  const int count = detail::operand("var", x).size(x.shape().axis(dim, "var"));
  if (correction < 0) detail::fail("var: the correction must be at least 0, got {}", correction);
  return sum(square(x - mean(x, dim, true)), dim, keep_dim) / std::max(count - correction, 0);
}

Tensor var(const Tensor& x, const detail::Dimensions& dims, bool keep_dim, int correction) {
  const detail::Merged merged = detail::merge_dimensions("var", x, dims, keep_dim);
  return reshape(var(merged.x, -1, false, correction), merged.result);
}

Tensor cumsum(const Tensor& x, int dim) {
  return running_sums(detail::operand("cumsum", x), dim, false);
}

// Inverse transform sampling: the first class whose cumulative probability passes a uniform draw.
Ids sample_logits(const Tensor& logits, Random& random) {
  if (detail::operand("sample_logits", logits).rank() == 0 || logits.size(-1) == 0) {
    detail::fail("sample_logits: expected logits [..., classes], got {}", logits.shape());
  }
  const Tensor probabilities = softmax(logits.detach());
  Ids drawn = Ids::full(logits.shape().without(-1), 0);
  std::vector<double> cumulative(logits.size(-1));
  for (int row = 0; row < drawn.numel(); ++row) {
    std::copy_n(probabilities.data() + row * logits.size(-1), logits.size(-1), cumulative.begin());
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
    if (!(cumulative.back() > 0)) {
      detail::fail("sample_logits: row {} of {} has {}", row, logits.shape(),
                   cumulative.back() == 0 ? "only -inf" : "a NaN");
    }
    const auto passed = std::ranges::upper_bound(cumulative, random.uniform() * cumulative.back());
    drawn[row] = static_cast<int>(passed - cumulative.begin());
  }
  return drawn;
}

}  // namespace heed
