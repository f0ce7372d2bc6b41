#include "autograd/ops/matmul.hpp"

#include <span>
#include <utility>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"
#include "autograd/packed_weight.hpp"

namespace heed {

namespace {

using detail::Matrix;

// The index-th matrix of x [..., rows, columns].
Matrix matrix_of(const Tensor& x, int index, bool transposed) {
  const Matrix m{x.data() + index * x.size(-2) * x.size(-1), x.size(-2), x.size(-1)};
  return transposed ? m.transposed() : m;
}

// c[i] = a[i] b[i] for each matrix of two tensors with the same leading dimensions.
void multiply_each(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b,
                   Gradient::Target c) {
  const int count = a.shape().without(-1).without(-1).numel();
  const int rows = a.size(transpose_a ? -1 : -2), columns = b.size(transpose_b ? -2 : -1);
  const std::int64_t cost = std::int64_t{rows + 3} * b.size(-2) * b.size(-1) / 4 + 500;
  detail::parallel_for(count, cost, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      multiply(matrix_of(a, i, transpose_a), matrix_of(b, i, transpose_b),
               {c.data + i * rows * columns, columns, c.add});
    }
  });
}

// y = A B, where A is a or aᵀ, and B is b or bᵀ. Then dA = dy Bᵀ and dB = Aᵀ dy. An input that was
// transposed gets the transpose of that.
Tensor batched_matmul(const Tensor& a, bool ta, const Tensor& b, bool tb) {
  Tensor y = Tensor::uninitialized(
      a.shape().with(-2, a.size(ta ? -1 : -2)).with(-1, b.size(tb ? -2 : -1)));
  multiply_each(a, ta, b, tb, {y.mutable_data(), false});

  // The gradient as the equations have it. This is the second rule.
  const auto readable = [=](std::span<const Tensor> x, const Tensor& /*y*/, const Tensor& dy,
                            Gradients& dx) {
    if (dx[0].wanted()) {
      const Tensor da = matmul(dy, x[1], {.transpose_b = !tb});  // dy Bᵀ
      dx[0] += ta ? transpose(da) : da;
    }
    if (dx[1].wanted()) {
      const Tensor db = matmul(x[0], dy, {.transpose_a = !ta});  // Aᵀ dy
      dx[1] += tb ? transpose(db) : db;
    }
  };
  // The same, written straight into the gradients. (P Q)ᵀ = Qᵀ Pᵀ, so no transpose is copied:
  //
  //   da = dy Bᵀ,  or B dyᵀ if A = aᵀ          db = Aᵀ dy,  or dyᵀ A if B = bᵀ
  //
  // (b, tb) reads as B and (b, !tb) as Bᵀ, and likewise for a.
  auto fast = [=, a = Saved(a), b = Saved(b)](const Tensor& dy, Gradients& dx) {
    if (dx[0].wanted() && !ta) multiply_each(dy, false, b, !tb, dx[0].target());
    if (dx[0].wanted() && ta) multiply_each(b, tb, dy, true, dx[0].target());
    if (dx[1].wanted() && !tb) multiply_each(a, !ta, dy, false, dx[1].target());
    if (dx[1].wanted() && tb) multiply_each(dy, true, a, ta, dx[1].target());
  };
  return record("matmul", y, {a, b}, std::move(fast), readable);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options) {
  if (!a.defined() || !b.defined()) detail::fail_undefined("matmul");
  const bool ta = options.transpose_a && a.rank() > 1, tb = options.transpose_b && b.rank() > 1;
  const auto batch_of = [](const Shape& s) {
    return s.rank() < 2 ? Shape{} : s.without(-1).without(-1);
  };
  const auto mismatch = [&] {
    detail::fail("matmul: cannot multiply {}{} by {}{}", a.shape(), ta ? " transposed" : "",
                 b.shape(), tb ? " transposed" : "");
  };
  if (a.rank() == 0 || b.rank() == 0) mismatch();
  if (a.size(ta ? -2 : -1) != b.size(tb || b.rank() == 1 ? -1 : -2)) mismatch();
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1), {ta, false}), -1);
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b, {false, tb}), -2);

  if (b.rank() == 2 && a.rank() > 2 && !ta) {  // one large product instead of many small ones
    Tensor y =
        batched_matmul(reshape(a, {a.shape().without(-1).numel(), a.size(-1)}), false, b, tb);
    return reshape(y, a.shape().with(-1, y.size(1)));
  }
  Shape batch;
  try {
    batch = detail::broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()), "matmul");
  } catch (const Error&) {
    mismatch();  // with the whole shapes
  }
  const auto spread = [&](const Tensor& x) {
    return expand(x, batch.inserted(-1, x.size(-2)).inserted(-1, x.size(-1)));
  };
  return batched_matmul(spread(a), ta, spread(b), tb);
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return detail::linear_part(x, weight, bias, 0, weight.rank() == 2 ? weight.size(0) : 0);
}

Tensor detail::linear_part(const Tensor& x, const Tensor& weight, const Tensor& bias, int first,
                           int count) {
  if (!x.defined() || !weight.defined()) fail_undefined("linear");
  if (weight.rank() != 2 || x.rank() == 0 || x.size(-1) != weight.size(1)) {
    fail("linear: an input of shape {} does not fit a weight of shape {}", x.shape(),
         weight.shape());
  }
  if (bias.defined() && bias.shape() != Shape{weight.size(0)}) {
    fail("linear: a bias of shape {} does not fit a weight of shape {}", bias.shape(),
         weight.shape());
  }
  Tensor y = Tensor::uninitialized(x.shape().with(-1, count));
  const Precision precision = precision_for(weight);
  multiply_by_transpose(
      as_matrix(x), {weight, first, count, precision},
      {y.mutable_data(), count, false, bias.defined() ? bias.data() + first : nullptr});

  // With x and dy as matrices of one row for each example, y = x Wᵀ + b has the gradients
  //
  //   dx = dy W,   dW = dyᵀ x,   db = the sum of dy's rows.
  //
  // Outputs that were not computed have a dy of zero. This is the second rule.
  const auto readable = [=](std::span<const Tensor> inputs, const Tensor& /*y*/, const Tensor& dy,
                            Gradients& dx) {
    const Tensor &x = inputs[0], &weight = inputs[1];
    const int rows = x.shape().without(-1).numel();
    const Tensor dy_rows = among_zeros(reshape(dy, {rows, count}), 1, first, weight.size(0));
    if (dx[0].wanted()) dx[0] += reshape(matmul(dy_rows, weight), x.shape());
    if (dx[1].wanted()) {
      dx[1] += matmul(dy_rows, reshape(x, {rows, x.size(-1)}), {.transpose_a = true});
    }
    if (dx[2].wanted()) dx[2] += sum(dy_rows, 0);
  };
  // The same, with the packed weight, written straight into the gradients.
  auto fast = [=, x = Saved(x), weight = Saved(weight)](const Tensor& dy, Gradients& dx) {
    const int inputs = x->size(-1);
    if (dx[0].wanted()) {  // dy W
      const Gradient::Target to = dx[0].target();
      multiply_by_weight(as_matrix(dy), {weight, first, count, precision},
                         {to.data, inputs, to.add});
    }
    if (dx[1].wanted()) {  // dyᵀ x
      const auto to =
          count == weight->size(0) ? dx[1].target() : Gradient::Target{dx[1].data(), true};
      multiply(as_matrix(dy).transposed(), as_matrix(x), precision,
               {to.data + first * inputs, inputs, to.add});
    }
    if (dx[2].wanted()) add_column_sums(as_matrix(dy), dx[2].data() + first);
  };
  return record("linear", y, {x, weight, bias}, std::move(fast), readable);
}

}  // namespace heed
