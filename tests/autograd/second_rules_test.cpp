// Every operation's second and third derivatives against finite differences.

#include <heed/ops.hpp>

#include "tests/support/second_derivatives.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

struct OperationRow {
  const char* text;
  std::function<Tensor()> function;
  std::vector<Tensor> inputs;
};

#define OPERATION(expression, ...)                             \
  OperationRow {                                               \
#expression, [&] { return (expression); }, { __VA_ARGS__ } \
  }

void check_operations(const std::vector<OperationRow>& table) {
  for (const OperationRow& row : table) {
    INFO(row.text);
    CHECK(check_second_derivatives(row.function, row.inputs));
    CHECK(check_third_derivatives(row.function, row.inputs));
  }
}

// Shuffled odd multiples of 1/16: none is near zero, ±1/2 or another.
Tensor away_from_kinks(const Shape& shape) {
  const int half = shape.numel() / 2;
  std::vector<float> values = ((2 * (arange(shape.numel()) - half) + 1) / 16).to_vector();
  default_random().shuffle(values);
  return trainable(Tensor(shape, values));
}

Tensor dropped_with_one_seed(const Tensor& x) {
  const Training training(3);
  return dropout(x, 0.4F);
}

}  // namespace

TEST_CASE("second derivatives of arithmetic and elementwise functions") {
  manual_seed(1);
  const Tensor x = variable({2, 1, 3}), p = trainable(rand({4, 1}) + 0.7F), s = variable({});
  const Tensor d = away_from_kinks({3, 4});
  const Mask mask({3}, {1, 0, 1});
  check_operations({
      OPERATION(x + p, x, p),
      OPERATION(x - p, x, p),
      OPERATION(x * p, x, p),
      OPERATION(x / p, x, p),
      OPERATION(x * s + x * x, x, s),
      OPERATION(joined({-p, p + 2, p - 2, p * 3, p / 3, 2 + p, 2 - p, 3 * p, 1 / p}), p),
      OPERATION(exp(x / 2), x),
      OPERATION(log(p), p),
      OPERATION(sqrt(p), p),
      OPERATION(rsqrt(p), p),
      OPERATION(square(d), d),
      OPERATION(pow(p, -1.5F), p),
      OPERATION(pow(d, 0) + pow(d, 1) + pow(d, 2) + pow(d, 3), d),
      OPERATION(abs(d), d),
      OPERATION(clamp(d, -0.5F, 0.5F), d),
      OPERATION(sin(x), x),
      OPERATION(cos(x), x),
      OPERATION(tanh(x), x),
      OPERATION(sigmoid(x), x),
      OPERATION(softplus(x), x),
      OPERATION(relu(d), d),
      OPERATION(gelu(3 * d), d),
      OPERATION(gelu_tanh(3 * d), d),
      OPERATION(erf(x), x),
      OPERATION(silu(x), x),
      OPERATION(where(mask, x, p), x, p),
      OPERATION(maximum(d, s * 0.01F) + 2 * minimum(d, 0), d, s),
      OPERATION(dropped_with_one_seed(d), d),
  });
}

TEST_CASE("second derivatives of reductions and softmax") {
  manual_seed(2);
  const Tensor x = away_from_kinks({2, 3, 4});
  const Mask visible({3, 4}, {1, 0, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0});
  check_operations({
      OPERATION(sum(x), x),
      OPERATION(mean(x), x),
      OPERATION(joined({max(x), min(x)}), x),
      OPERATION(sum(x, 1), x),
      OPERATION(mean(x, -1, true), x),
      OPERATION((mean(x, {0, 2})), x),
      OPERATION(joined({max(x, 1), min(x, 0)}), x),
      OPERATION(logsumexp(x, 1), x),
      OPERATION(var(x, 1), x),
      OPERATION(cumsum(x, 1), x),
      OPERATION(top_k(x, 2).values, x),
      OPERATION(sort(x, 1).values, x),
      OPERATION(softmax(x), x),
      OPERATION(softmax(x, visible), x),
      OPERATION(softmax(x, visible, 1), x),
      OPERATION(log_softmax(x, 0), x),
      OPERATION(where(visible, log_softmax(x, visible), 0), x),
  });
}

TEST_CASE("second derivatives of rearrangements and indexing") {
  manual_seed(3);
  const Tensor x = variable({2, 3, 4}), y = variable({2, 2, 4}), table = variable({4, 3});
  const Tensor none = variable({2, 0, 4});
  const Ids entries({2, 0, 2, 1}), ids({{3, 3}, {0, 1}}), elements = random_ids({2, 2, 4}, 3);
  check_operations({
      OPERATION(reshape(x, {-1, 2}), x),
      OPERATION(squeeze(unsqueeze(flatten(x, 1), 1), 1), x),
      OPERATION(permute(x, {2, 0, 1}), x),
      OPERATION(transpose(x), x),
      OPERATION(expand(unsqueeze(table, 1), {2, 4, 2, 3}), table),
      OPERATION(joined({narrow(x, -1, 1, 2), narrow(x, 1, 0, 3), narrow(x, 0, 1, 0)}), x),
      OPERATION(joined({select(x, 1, -1), select(x, -1, 0)}), x),
      OPERATION(concat({x, y, none, zeros({2, 1, 4}), x}, -2), x, y),
      OPERATION(joined({stack_along({x, x * 2}, -1), stack_along({y, y}, 0)}), x, y),
      OPERATION(joined(split(x, {1, 0, 3}, -1)), x),
      OPERATION(chunk(x, 2, 2)[1], x),
      OPERATION(unbind(x, -2)[1], x),
      OPERATION(pad(x, {1, 2, -1, 0}, 0.5F), x),
      OPERATION(flip(x, 1), x),
      OPERATION(tril(x) + 2 * triu(x, 1), x),
      OPERATION(embedding(table, ids), table),
      OPERATION(index_select(x, 1, entries), x),
      OPERATION(gather(x, 1, elements), x),
      OPERATION(scatter_add(x, 1, elements, y), x, y),
  });
}

TEST_CASE("second derivatives of products, convolutions and pooling") {
  manual_seed(4);
  const auto small = [](const Shape& shape) { return trainable(randn(shape) / 2); };
  const Tensor a = small({2, 3, 4}), at = small({2, 4, 3}), b = small({1, 4, 2}),
               bt = small({2, 4}), v = small({4}), w = small({5, 4}), bias = small({5});
  const Tensor images = away_from_kinks({1, 2, 4, 4}), line = small({5, 3, 2}),
               kernel = small({4, 1, 2, 2});
  check_operations({
      OPERATION(matmul(a, b), a, b),
      OPERATION(matmul(at, b, {.transpose_a = true}), at, b),
      OPERATION(matmul(a, bt, {.transpose_b = true}), a, bt),
      OPERATION(matmul(at, bt, {.transpose_a = true, .transpose_b = true}), at, bt),
      OPERATION(joined({matmul(a, v), matmul(v, b), matmul(v, v)}), a, b, v),
      OPERATION(linear(a, w, bias), a, w, bias),
      OPERATION(linear(v, w), v, w),
      OPERATION(linear(w, w), w),
      OPERATION(detail::linear_part(a, w, bias, 1, 2), a, w, bias),
      OPERATION(einsum("bij,bjk->ik", a, at), a, at),
      OPERATION(conv1d(a, line, bias, {.dilation = 2, .causal = true}), a, line, bias),
      OPERATION(conv2d(images / 2, kernel, v, {.stride = 2, .padding = 1, .groups = 2}), images,
                kernel, v),
      OPERATION(max_pool2d(images, 2, {.stride = 1}), images),
      OPERATION(avg_pool2d(images, 2, {.padding = 1}), images),
  });
}

TEST_CASE("the check of second derivatives finds a second rule that has lost its history") {
  const Tensor x = variable({5});
  const auto cube = [&] {
    const auto first = [x = Saved(x)](const Tensor& dy, Gradients& dx) {
      dx[0] += dy * 3 * square(x);
    };
    return record("cube", pow(x.detach(), 3), {x}, first, first);
  };
  CHECK_THAT(check_second_derivatives(cube, {x}).difference, mentions("input 0: an error"));
}
