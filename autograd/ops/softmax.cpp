#include "autograd/ops/softmax.hpp"

#include <span>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/kernels/rows.hpp"
#include "autograd/ops.hpp"

namespace heed {

namespace {

// Calls f(offset, length) for each row along x's last dimension.
template <class Function>
void for_each_row(const Tensor& x, Function f) {
  const int n = x.size(-1);
  if (n == 0) return;
  detail::parallel_for(x.numel() / n, std::int64_t{6} * n + 200, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) f(row * n, n);
  });
}

// Hides what is not visible behind -inf, then applies a kernel to each row.
Tensor normalise_rows(const Tensor& x, const Mask& visible, void (*kernel)(float*, int)) {
  const Mask mask = visible.defined() ? expand(visible, x.shape()) : visible;
  Tensor y = Tensor::uninitialized(x.shape());
  for_each_row(x, [&, out = y.mutable_data()](int at, int n) {
    detail::mask_scores(x.data() + at, mask.defined() ? mask.data() + at : nullptr, 1, out + at, n);
    kernel(out + at, n);
  });
  return y;
}

// dx = y (dy - Σ y dy)
Tensor softmax_of_rows(const Tensor& x, const Mask& visible) {
  Tensor y = normalise_rows(x, visible, detail::softmax_row);
  return record(
      "softmax", y, {x},
      [y = Saved(y)](const Tensor& dy, Gradients& dx) {
        Tensor gradient = Tensor::uninitialized(dy.shape());
        for_each_row(dy, [&, weights = y->data(), out = gradient.mutable_data()](int at, int n) {
          detail::softmax_row_backward(weights + at, dy.data() + at, 1, out + at, n);
        });
        dx[0] += std::move(gradient);
      },
      [](std::span<const Tensor> /*x*/, const Tensor& y, const Tensor& dy, Gradients& dx) {
        const Tensor seen = where(y == 0, 0, dy);  // a hidden entry's dy may be infinite
        dx[0] += y * (seen - sum(y * seen, -1, true));
      });
}

// dx = dy - exp(y) Σ dy
Tensor log_softmax_of_rows(const Tensor& x, const Mask& visible) {
  Tensor y = normalise_rows(x, visible, detail::log_softmax_row);
  const auto gradient = [](const Tensor& y, const Mask& visible, const Tensor& dy) {
    const Tensor seen = visible.defined() ? where(visible, dy, 0) : dy;
    return seen - exp(y) * sum(seen, -1, true);
  };
  return record(
      "log_softmax", y, {x},
      [=, y = Saved(y)](const Tensor& dy, Gradients& dx) { dx[0] += gradient(y, visible, dy); },
      [=](std::span<const Tensor> /*x*/, const Tensor& y, const Tensor& dy, Gradients& dx) {
        dx[0] += gradient(y, visible, dy);
      });
}

// Any other dimension is first made the last.
Tensor along_dimension(const char* name, const Tensor& x, const Mask& visible, int dim,
                       Tensor (*of_rows)(const Tensor&, const Mask&)) {
  detail::operand(name, x);
  if (visible.defined() && !detail::broadcasts_to(visible.shape(), x.shape())) {
    detail::fail("{}: a mask of shape {} does not fit scores of shape {}", name, visible.shape(),
                 x.shape());
  }
  if (x.shape().axis(dim, name) == x.rank() - 1) return of_rows(x, visible);
  Mask moved;
  if (visible.defined()) moved = transpose(to_tensor(expand(visible, x.shape())), dim, -1) != 0;
  return transpose(of_rows(transpose(x, dim, -1), moved), dim, -1);
}

}  // namespace

Tensor softmax(const Tensor& x, const Mask& visible, int dim) {
  return along_dimension("softmax", x, visible, dim, softmax_of_rows);
}

Tensor log_softmax(const Tensor& x, const Mask& visible, int dim) {
  return along_dimension("log_softmax", x, visible, dim, log_softmax_of_rows);
}

Tensor softmax(const Tensor& x, int dim) { return softmax(x, Mask(), dim); }
Tensor log_softmax(const Tensor& x, int dim) { return log_softmax(x, Mask(), dim); }

}  // namespace heed
