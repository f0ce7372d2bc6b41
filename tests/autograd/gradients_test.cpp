// Every operation's backward pass against finite differences, over seeded random shapes.

#include <numeric>

#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

#define CHECK_GRADIENTS(expression, ...)                                 \
  do {                                                                   \
    INFO(#expression);                                                   \
    CHECK(check_gradients([&] { return (expression); }, {__VA_ARGS__})); \
  } while (false)

void for_seeds(const std::function<void(Random&)>& body) {
  for (int seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    body(random);
  }
}

Tensor positive(const Shape& shape, Random& random) {
  return trainable(rand(shape, random) + 0.5F);
}

// Shuffled odd multiples of 1/16: none is within a step of zero, of ±1/2 or of another.
Tensor distinct(const Shape& shape, Random& random) {
  std::vector<float> values(shape.numel());
  const int half = shape.numel() / 2;
  for (int i = 0; i < shape.numel(); ++i) values[i] = static_cast<float>(2 * (i - half) + 1) / 16;
  random.shuffle(values);
  return trainable(Tensor(shape, values));
}

// From -rank to rank - 1.
int random_dim(int rank, Random& random) { return random.below(2 * rank) - rank; }

}  // namespace

TEST_CASE("gradients of arithmetic, with broadcasting") {
  for_seeds([](Random& random) {
    const Shape shape = random_shape(random.below(5), random);
    const Tensor a = variable(random_broadcast_source(shape, random), random);
    const Tensor b = positive(random_broadcast_source(shape, random), random);
    CAPTURE(a.shape(), b.shape());
    CHECK_GRADIENTS(a + b, a, b);
    CHECK_GRADIENTS(a - b, a, b);
    CHECK_GRADIENTS(a * b, a, b);
    CHECK_GRADIENTS(a / b, a, b);
    CHECK_GRADIENTS(joined({-b, b + 2, b - 2, b * 3, b / 3, 2 + b, 2 - b, 3 * b, 3 / b}), b);
  });
}

TEST_CASE("gradients of elementwise functions") {
  for_seeds([](Random& random) {
    const Shape shape = random_shape(random.below(4), random);
    const Tensor x = variable(shape, random);
    const Tensor p = positive(shape, random);
    const Tensor d = distinct(shape, random);
    CHECK_GRADIENTS(exp(x), x);
    CHECK_GRADIENTS(square(x), x);
    CHECK_GRADIENTS(sin(x), x);
    CHECK_GRADIENTS(cos(x), x);
    CHECK_GRADIENTS(tanh(x), x);
    CHECK_GRADIENTS(sigmoid(x), x);
    CHECK_GRADIENTS(softplus(x), x);
    CHECK_GRADIENTS(gelu(x), x);
    CHECK_GRADIENTS(gelu_tanh(x), x);
    CHECK_GRADIENTS(log(p), p);
    CHECK_GRADIENTS(sqrt(p), p);
    CHECK_GRADIENTS(pow(p, -1.5F), p);
    CHECK_GRADIENTS(pow(-p, 3), p);
    CHECK_GRADIENTS(abs(d), d);
    CHECK_GRADIENTS(relu(d), d);
    CHECK_GRADIENTS(clamp(d, -0.5F, 0.5F), d);
  });
}

TEST_CASE("gradients of where, maximum and minimum") {
  for_seeds([](Random& random) {
    const Shape shape = random_shape(random.below(4), random);
    const Tensor a = distinct(random_broadcast_source(shape, random), random);
    const Tensor b =
        trainable(distinct(random_broadcast_source(shape, random), random).detach() + 0.0625F);
    const Mask mask = random_mask(random_broadcast_source(shape, random), random);
    CHECK_GRADIENTS(where(mask, a, b), a, b);
    CHECK_GRADIENTS(where(mask, a, 2), a);
    CHECK_GRADIENTS(where(mask, 2, b), b);
    CHECK_GRADIENTS(maximum(a, b), a, b);
    CHECK_GRADIENTS(minimum(a, b), a, b);
  });
}

TEST_CASE("gradients of reductions") {
  for_seeds([](Random& random) {
    const Tensor x = distinct(random_shape(1 + random.below(3), random), random);
    const int dim = random_dim(x.rank(), random);
    const bool keep = random.below(2) == 0;
    const int k = 1 + random.below(x.size(-1));
    CAPTURE(x.shape(), dim, keep, k);
    CHECK_GRADIENTS(sum(x), x);
    CHECK_GRADIENTS(mean(x), x);
    CHECK_GRADIENTS(max(x), x);
    CHECK_GRADIENTS(min(x), x);
    CHECK_GRADIENTS(sum(x, dim, keep), x);
    CHECK_GRADIENTS(mean(x, dim, keep), x);
    CHECK_GRADIENTS(max(x, dim, keep), x);
    CHECK_GRADIENTS(min(x, dim, keep), x);
    CHECK_GRADIENTS(logsumexp(x, dim, keep), x);
    CHECK_GRADIENTS(top_k(x, k).values, x);
  });
}

TEST_CASE("gradients of softmax and log_softmax, with masks") {
  for_seeds([](Random& random) {
    const Tensor x = variable(random_shape(1 + random.below(3), random), random);
    const int dim = random_dim(x.rank(), random);
    const Mask visible = random_mask(random_broadcast_source(x.shape(), random), random);
    CAPTURE(x.shape(), dim, visible.shape());
    CHECK_GRADIENTS(softmax(x, dim), x);
    CHECK_GRADIENTS(log_softmax(x, dim), x);
    CHECK_GRADIENTS(softmax(x, visible, dim), x);
    CHECK_GRADIENTS(where(visible, log_softmax(x, visible, dim), 0), x);
  });
}

TEST_CASE("gradients of rearrangements") {
  for_seeds([](Random& random) {
    const Tensor x = variable(random_shape(1 + random.below(4), random), random);
    const int dim = random_dim(x.rank(), random);
    const int other = random_dim(x.rank(), random);
    const int start = random.below(x.size(dim));
    const int length = 1 + random.below(x.size(dim) - start);
    const Tensor y = variable(x.shape().with(dim, 2), random);
    const Tensor small = variable(random_broadcast_source(x.shape(), random), random);
    std::vector<int> order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    CAPTURE(x.shape(), dim, other, start, length, order);
    CHECK_GRADIENTS(reshape(x, {-1, x.size(0)}), x);
    CHECK_GRADIENTS(squeeze(unsqueeze(x, dim), dim), x);
    CHECK_GRADIENTS(transpose(x, dim, other), x);
    CHECK_GRADIENTS(permute(x, order), x);
    CHECK_GRADIENTS(expand(small, x.shape()), small);
    CHECK_GRADIENTS(narrow(x, dim, start, length), x);
    CHECK_GRADIENTS(select(x, dim, -1 - start), x);
    CHECK_GRADIENTS(concat({x, y, x}, dim), x, y);
    CHECK_GRADIENTS(stack_along({x, x * 2, x}, dim), x);
    CHECK_GRADIENTS(joined(split(x, {start, x.size(dim) - start}, dim)), x);
    CHECK_GRADIENTS(chunk(y, 2, dim)[1], y);
    CHECK_GRADIENTS(joined(unbind(x, dim)) + joined({x}), x);
  });
}

TEST_CASE("gradients of indexing, with repeated indices") {
  for_seeds([](Random& random) {
    const Tensor x = variable(random_shape(1 + random.below(3), random), random);
    const int dim = random_dim(x.rank(), random);
    const Ids entries = random_ids({5}, x.size(dim), random);
    const Ids elements = random_ids(x.shape().with(dim, 5), x.size(dim), random);
    const Tensor table = variable({4, 3}, random);
    const Ids ids = random_ids(random_shape(random.below(3), random), 4, random);
    CHECK_GRADIENTS(index_select(x, dim, entries), x);
    CHECK_GRADIENTS(gather(x, dim, elements), x);
    CHECK_GRADIENTS(embedding(table, ids), table);
  });
}

TEST_CASE("gradients of matmul and linear") {
  for_seeds([](Random& random) {
    const Shape batch = random_shape(random.below(3), random);
    const int m = 1 + random.below(4), k = 1 + random.below(4), n = 1 + random.below(4);
    const auto matrices = [&](int rows, int columns, bool swap) {
      const Shape leading = random_broadcast_source(batch, random);
      return variable(
          leading.inserted(-1, swap ? columns : rows).inserted(-1, swap ? rows : columns), random);
    };
    const Tensor v = variable({k}, random);
    for (int flags = 0; flags < 4; ++flags) {
      const MatmulOptions options{.transpose_a = flags % 2 == 1, .transpose_b = flags >= 2};
      const Tensor a = matrices(m, k, options.transpose_a);
      const Tensor b = matrices(k, n, options.transpose_b);
      CAPTURE(a.shape(), b.shape(), flags);
      CHECK_GRADIENTS(matmul(a, b, options), a, b);
      CHECK_GRADIENTS(matmul(a, v, {.transpose_a = options.transpose_a}), a, v);
      CHECK_GRADIENTS(matmul(v, b, {.transpose_b = options.transpose_b}), v, b);
    }
    CHECK_GRADIENTS(matmul(v, v), v);

    const Tensor x = variable(batch.inserted(-1, k), random);
    const Tensor weight = variable({n + 2, k}, random);
    const Tensor bias = variable({n + 2}, random);
    const Tensor w = variable({k, k}, random);
    CHECK_GRADIENTS(linear(x, weight, bias), x, weight, bias);
    CHECK_GRADIENTS(linear(x, weight), x, weight);
    CHECK_GRADIENTS(detail::linear_part(x, weight, bias, 1, n), x, weight, bias);
    CHECK_GRADIENTS(linear(linear(x, w), w), x, w);
    CHECK_GRADIENTS(linear(w, w) + matmul(w, w), w);
  });
}

TEST_CASE("gradients of dropout") {
  const Tensor x = variable({5, 7});
  const auto dropped = [&] {
    const Training training(3);
    return dropout(x, 0.4F);
  };
  CHECK(check_gradients(dropped, {x}));
}

// Gradients are handed on without copies where that is safe, so sharing is where faults would be.
TEST_CASE("gradients of random graphs that reuse their values") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random values(seed);
    const Tensor a = variable({3, 3}, values), b = variable({3, 3}, values);
    const auto graph = [&] {
      Random random(seed);
      std::vector<Tensor> nodes{a, b};
      for (int i = 2; i < 14; ++i) {
        const Tensor x = nodes[random.below(i)], y = nodes[random.below(i)];
        const std::vector<Tensor> choices{x + y,
                                          x - y,
                                          tanh(x) * y,
                                          reshape(reshape(x, {9}), {3, 3}),
                                          transpose(x),
                                          x + select(y, 0, 1),
                                          linear(tanh(x), y) / 3,
                                          concat({x}, 0),
                                          split(x, {3}, 0)[0],
                                          x + 1};
        nodes.push_back(choices[random.below(10)]);
      }
      return std::accumulate(nodes.begin() + 9, nodes.end(), a + b);
    };
    CHECK(check_gradients(graph, {a, b}));
  }
}

TEST_CASE("gradients of scatter_add, checked under dropout") {
  for_seeds([](Random& random) {
    const Tensor x = trainable(randn({2, 3}, random)), values = trainable(randn({2, 5}, random));
    Ids indices = Ids::full({2, 5}, 0);
    for (int i = 0; i < indices.numel(); ++i) indices[i] = random.below(3);
    const Training training(1);
    CHECK_GRADIENTS(dropout(scatter_add(x, 1, indices, values), 0.3F), x, values);
  });
}
