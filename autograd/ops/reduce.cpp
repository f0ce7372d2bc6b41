#include "autograd/ops/reduce.hpp"

#include <cmath>
#include <span>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/kernels/rows.hpp"
#include "autograd/ops/arithmetic.hpp"
#include "autograd/ops/compare.hpp"
#include "autograd/ops/functions.hpp"
#include "autograd/ops/index.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/softmax.hpp"

namespace heed {

namespace {

// The position along `dim` of each largest element, shaped like x with that size 1.
Ids positions_of_max(const Tensor& x, int dim, const char* operation) {
  const detail::Around a = detail::around(detail::operand(operation, x).shape(), dim, operation);
  if (a.size == 0) detail::fail("{}: dimension {} of {} is empty", operation, dim, x.shape());
  Ids positions = Ids::full(x.shape().with(dim, 1), 0);
  detail::parallel_for(a.outer, a.size * std::int64_t{4} * a.inner, [&](int begin, int end) {
    for (int o = begin; o < end; ++o) {
      const float* block = x.data() + o * a.size * a.inner;
      if (a.inner == 1) {
        detail::largest(block, a.size, 1, &positions[o]);
        continue;
      }
      for (int i = 0; i < a.inner; ++i) {
        float most = block[i];
        for (int j = 1; j < a.size && !std::isnan(most); ++j) {
          if (block[j * a.inner + i] <= most) continue;
          most = block[j * a.inner + i];
          positions[o * a.inner + i] = j;
        }
      }
    }
  });
  return positions;
}

}  // namespace

Tensor detail::sum_down(const Tensor& x, const Shape& kept, const Shape& result) {
  Tensor y = Internals::view(sum_to(x, kept), result);
  return record_linear("sum", y, {x}, [kept, shape = x.shape()](const Tensor& dy, Gradients& dx) {
    dx[0] += expand(reshape(dy, kept), shape);
  });
}

// The sums are kept in double, in which millions of terms lose nothing that a float would show.
Tensor detail::sum_to(const Tensor& x, const Shape& shape) {
  if (!broadcasts_to(shape, x.shape())) {
    fail("a gradient of shape {} does not fit an input of shape {}", x.shape(), shape);
  }
  std::vector<double> sums(shape.numel());
  const Walk walk(x.shape(), {broadcast_strides(shape, x.shape())});
  walk.in_order([&](Walk::Run run) {
    const float* in = x.data() + run.position;
    double* out = sums.data() + run.offset[0];
    if (walk.step(0) == 0) {
      double total = 0;
      for (int i = 0; i < run.length; ++i) total += in[i];
      *out += total;
    } else {
      for (int i = 0; i < run.length; ++i) out[i] += in[i];
    }
  });
  Tensor y = Tensor::uninitialized(shape);
  std::copy(sums.begin(), sums.end(), y.mutable_data());
  return y;
}

Tensor sum(const Tensor& x) { return detail::sum_down(detail::operand("sum", x), {}, {}); }

Tensor sum(const Tensor& x, int dim, bool keep_dim) {
  const Shape kept = detail::operand("sum", x).shape().with(x.shape().axis(dim, "sum"), 1);
  return detail::sum_down(x, kept, keep_dim ? kept : kept.without(dim));
}

Tensor mean(const Tensor& x) {
  const int count = detail::operand("mean", x).numel();
  return sum(x) / count;
}

Tensor mean(const Tensor& x, int dim, bool keep_dim) {
  const int count = detail::operand("mean", x).size(x.shape().axis(dim, "mean"));
  return sum(x, dim, keep_dim) / count;
}

Tensor max(const Tensor& x, int dim, bool keep_dim) {
  Tensor y = gather(x, dim, positions_of_max(x, dim, "max"));
  return keep_dim ? y : squeeze(y, dim);
}

Tensor min(const Tensor& x, int dim, bool keep_dim) {
  Tensor y = gather(x, dim, positions_of_max(-detail::operand("min", x).detach(), dim, "min"));
  return keep_dim ? y : squeeze(y, dim);
}

// Taking the largest out first keeps exp() finite, and does not change the value. The gradient is
// written out as softmax(x), because the chain rule through log(0) or exp(inf) would give NaN.
Tensor logsumexp(const Tensor& x, int dim, bool keep_dim) {
  const Tensor values = x.detach();
  const Tensor largest = gather(values, dim, positions_of_max(x, dim, "logsumexp"));
  const Tensor shift = where(abs(largest) == INFINITY, 0, largest);
  const auto gradient = [dim](const Tensor& x, const Tensor& dy) {
    const Tensor weights = softmax(x, dim);
    return where(weights == 0, 0, dy * weights);  // dy may be infinite
  };
  const Tensor y = record(
      "logsumexp", log(sum(exp(values - shift), dim, true)) + shift, {x},
      [gradient, x = Saved(x)](const Tensor& dy, Gradients& dx) { dx[0] += gradient(x, dy); },
      [gradient](std::span<const Tensor> x, const Tensor& /*y*/, const Tensor& dy, Gradients& dx) {
        dx[0] += gradient(x[0], dy);
      });
  return keep_dim ? y : squeeze(y, dim);
}

Tensor max(const Tensor& x) { return max(reshape(x, {detail::operand("max", x).numel()}), 0); }
Tensor min(const Tensor& x) { return min(reshape(x, {detail::operand("min", x).numel()}), 0); }

Ids argmax(const Tensor& x, int dim) {
  const Ids positions = positions_of_max(x, dim, "argmax");
  return reshape(positions, x.shape().without(dim));
}

TopK top_k(const Tensor& x, int k) {
  const detail::Around a = detail::around(detail::operand("top_k", x).shape(), -1, "top_k");
  if (k < 1 || k > a.size) detail::fail("top_k: cannot take {} from the rows of {}", k, x.shape());
  Ids indices = Ids::full(x.shape().with(-1, k), 0);
  detail::parallel_for(a.outer, a.size + std::int64_t{200} * k, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) {
      detail::largest(x.data() + row * a.size, a.size, k, &indices[row * k]);
    }
  });
  return {gather(x, -1, indices), indices};
}

}  // namespace heed
