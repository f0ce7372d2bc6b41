// The vector and threaded code, at awkward sizes, against plain loops in double precision.

#include <omp.h>

#include <cfenv>
#include <csignal>
#include <limits>
#include <thread>

#include "autograd/graph.hpp"
#include "autograd/kernels/parallel.hpp"
#include "autograd/packed_weight.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

struct Function {
  const char* name;
  Tensor (*operation)(const Tensor&);
  double (*exact)(double);
};

const std::vector<Function> functions{
    {"exp", heed::exp, [](double v) { return std::exp(v); }},
    {"log", heed::log, [](double v) { return std::log(v); }},
    {"sqrt", heed::sqrt, [](double v) { return std::sqrt(v); }},
    {"square", heed::square, [](double v) { return v * v; }},
    {"abs", heed::abs, [](double v) { return std::abs(v); }},
    {"sin", heed::sin, [](double v) { return std::sin(v); }},
    {"cos", heed::cos, [](double v) { return std::cos(v); }},
    {"tanh", heed::tanh, [](double v) { return std::tanh(v); }},
    {"sigmoid", heed::sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }},
    {"softplus", heed::softplus, [](double v) { return v > 50 ? v : std::log1p(std::exp(v)); }},
    {"relu", heed::relu, [](double v) { return v < 0 ? 0 : v; }},
    {"gelu", heed::gelu, [](double v) { return v * std::erfc(-v / std::sqrt(2.0)) / 2; }},
    {"pow", [](const Tensor& x) { return pow(x, 3); }, [](double v) { return v * v * v; }},
    {"clamp", [](const Tensor& x) { return clamp(x, -1, 2); },
     [](double v) { return std::clamp(v, -1.0, 2.0); }}};

// a [M, K] times the transpose of b [N, K].
Tensor looped_product(const Tensor& a, const Tensor& b) {
  const int m = a.size(0), k = a.size(1), n = b.size(0);
  Tensor c = Tensor::uninitialized({m, n});
  float* out = c.mutable_data();
  const float* left = a.data();
  const float* right = b.data();
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      double total = 0;
      for (int p = 0; p < k; ++p) total += double{left[i * k + p]} * right[j * k + p];
      out[i * n + j] = static_cast<float>(total);
    }
  }
  return c;
}

// linear() and each form of matmul(), forward and backward, under each of `settings`.
void check_products(int m, int k, int n, void (*settings)(const std::function<void()>&),
                    bool in_large_model = false) {
  CAPTURE(m, k, n);
  const Tensor x = variable({m, k}), w = variable({n, k}), bias = variable({n});
  if (in_large_model) detail::keep_unpacked_if_large({w, Tensor::uninitialized({1 << 24})});
  const Tensor dy = randn({m, n});
  const Tensor y = looped_product(x, w);
  const Tensor dx = looped_product(dy, transpose(w));
  const Tensor dw = looped_product(transpose(dy), transpose(x));
  settings([&] {
    for (const Tensor& leaf : {x, w, bias}) leaf.zero_grad();
    // The first use of a weight may take another path than later ones, which also add to gradients.
    for (float uses : {1.0F, 2.0F, 3.0F}) {
      const Tensor result = linear(x, w, bias);
      CHECK(agree(result, y + bias));
      result.backward(dy);
      CHECK(agree({x.grad(), w.grad(), bias.grad()}, {uses * dx, uses * dw, uses * sum(dy, 0)}));
    }
    for (int flags = 0; flags < 4; ++flags) {
      CAPTURE(flags);
      x.zero_grad();
      w.zero_grad();
      const MatmulOptions options{.transpose_a = flags % 2 == 1, .transpose_b = flags >= 2};
      const Tensor result = matmul(options.transpose_a ? transpose(x) : x,
                                   options.transpose_b ? w : transpose(w), options);
      result.backward(dy);
      CHECK(agree({result, x.grad(), w.grad()}, {y, dx, dw}));
    }
  });
}

}  // namespace

TEST_CASE("elementwise functions are right from -200 to 200, and NaN stays NaN") {
  std::vector<float> values{-200, 200, -88,   88,     -30,
                            30,   0,   1e-4F, -1e-4F, std::numeric_limits<float>::quiet_NaN()};
  for (int i = -100; i <= 100; ++i) values.push_back(static_cast<float>(i) * 0.093F);
  on_every_target([&] {
    for (const Function& function : functions) {
      const Tensor y = function.operation(Tensor(values));
      for (int i = 0; i < y.numel(); ++i) {
        CAPTURE(function.name, values[i]);
        const Tensor exact = scalar(static_cast<float>(function.exact(values[i])));
        REQUIRE(agree(select(y, 0, i), exact, 2e-6F));
      }
    }
    const Tensor x = trainable(vector_of({-200, 200}));
    sum(sigmoid(x) + tanh(x) + softplus(x) + gelu(x)).backward();
    CHECK(agree(x.grad(), vector_of({0, 2})));
  });
}

TEST_CASE("softmax is right at every length, and carries NaN") {
  on_every_target([] {
    for (int size = 1; size <= 70; ++size) {
      CAPTURE(size);
      Tensor x = randn({2, size}) * 3;
      const Tensor powers = elementwise(x, [](float v) { return std::exp(v); });
      const Tensor expected = powers / sum(powers, 1, true);
      CHECK(agree(softmax(x), expected));
      CHECK(agree(softmax(transpose(x), 0), transpose(expected)));
      CHECK(agree(log_softmax(x), elementwise(expected, [](float v) { return std::log(v); })));

      x.mutable_data()[size / 2] = std::numeric_limits<float>::quiet_NaN();
      for (const Tensor& y : {softmax(x), log_softmax(x), softmax(x, Mask::full({size}, 1)),
                              matmul(x, zeros({size, 3})), linear(x, zeros({3, size}))}) {
        CHECK(std::isnan(y.at({0, 0})));
        CHECK(all_finite(select(y, 0, 1)));
      }
    }
  });
}

TEST_CASE("softmax keeps the digits of small probabilities") {
  on_every_target([] {
    for (int tenths = 0; tenths <= 860; ++tenths) {
      const float gap = static_cast<float>(tenths) / 10;
      const double exact = 1 / (1 + std::exp(double{gap}));
      REQUIRE(std::abs(softmax(vector_of({0, -gap})).at({1}) / exact - 1) < 5e-7);
    }
    CHECK(agree(softmax(vector_of({0, -88, -1e30F})), vector_of({1, 0, 0}), 0));
  });
}

TEST_CASE("matrix products with few rows, on every vector target") {
  for (int rows = 1; rows <= 13; ++rows) {
    check_products(rows, 7, 5, on_every_target);
    check_products(rows, 37, 3 + 7 * rows, on_every_target);
    check_products(rows, 301, 35, on_every_target);
  }
  check_products(5, 1, 1, on_every_target);
  check_products(70, 531, 67, on_every_target);
}

TEST_CASE("large matrix products on several threads") {
  check_products(1, 515, 403, on_several_threads);
  check_products(275, 67, 131, on_several_threads);
  check_products(601, 33, 9, on_several_threads);
  check_products(9, 4099, 130, on_several_threads);  // shared out by depth
}

TEST_CASE("products large enough for OpenBLAS agree with heed's own kernel") {
  const Tensor a = trainable(randn({513, 515}) / 8), b = randn({517, 515}) / 8;
  const Tensor dy = randn({513, 517}) / 8;
  const Tensor y = linear(a, b), da = linear(dy, transpose(b));
  on_several_threads([&] {
    CHECK(agree(matmul(transpose(a), transpose(b), {.transpose_a = true}), y));
    a.zero_grad();
    for (float uses : {1.0F, 2.0F}) {  // the second adds to the gradient
      const Tensor result = matmul(a, b, {.transpose_b = true});
      result.backward(dy);
      CHECK(agree({result, a.grad()}, {y, uses * da}));
    }
  });
}

TEST_CASE("a product that threads share by depth has the same bits every time") {
  const Tensor a = randn({40, 4099}), b = randn({4099, 130});
  on_several_threads([&] {
    const Tensor first = matmul(a, b);
    for (int i = 0; i < 5; ++i) CHECK(agree(matmul(a, b), first, 0));
  });
}

TEST_CASE("products of every width up to two panels, on every vector target") {
  for (int columns = 1; columns <= 129; columns += columns < 35 ? 1 : 47) {
    check_products(7, 9, columns, on_every_target);
  }
}

TEST_CASE("batched matmul multiplies each pair, and vectors lose their dimension") {
  const Tensor a = randn({2, 1, 5, 7}), b = randn({3, 4, 7}), v = randn({7});
  const Tensor c = matmul(a, b, {.transpose_b = true});
  REQUIRE(c.shape() == Shape{2, 3, 5, 4});
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 3; ++j) {
      CHECK(agree(select(select(c, 0, i), 0, j),
                  looped_product(select(squeeze(a, 1), 0, i), select(b, 0, j))));
    }
  }
  CHECK(agree(matmul(a, v), sum(a * v, -1)));
  CHECK(agree(matmul(v, transpose(b)), sum(b * v, -1)));
  CHECK(agree(matmul(v, v), sum(v * v)));
}

TEST_CASE("linear sees a weight that was changed in place") {
  Tensor w = variable({48, 40});
  const Tensor x = variable({6, 40});
  const auto check = [&] {
    for (int use = 0; use < 3; ++use) {
      x.zero_grad();
      const Tensor y = linear(x, w);
      y.backward(ones(y.shape()));
      CHECK(agree(y, looped_product(x, w)));
      CHECK(agree(x.grad(), expand(sum(w, 0), x.shape())));
    }
  };
  check();
  w.mutable_data()[5] += 10;
  check();
  w.copy_from(randn(w.shape()));
  check();
  reshape(w, {-1}).mutable_data()[7] -= 10;
  check();

  // The same values under another shape, and parts of them.
  const Tensor wide = reshape(w, {40, 48}), z = randn({6, 48});
  for (int use = 0; use < 3; ++use) {
    CHECK(agree(linear(z, wide), looped_product(z, wide)));
    for (int first : {0, 5, 16}) {
      CHECK(agree(detail::linear_part(x, w, {}, first, 19),
                  narrow(looped_product(x, w), 1, first, 19)));
    }
  }
}

TEST_CASE("results and gradients do not depend on the threads or the vector target") {
  const Tensor x = variable({37, 29, 67}), row = variable({67}), column = variable({37, 1, 1});
  const Tensor table = variable({11, 67});
  const Mask visible = random_mask({37, 1, 67});
  const Ids ids = random_ids({900}, 11), picks = random_ids({50}, 29);
  const Ids elements = random_ids({37, 29, 20}, 67);
  const std::vector<std::function<Tensor()>> operations{
      [&] { return (x + row) * column / (2 + square(x)) - x; },
      [&] { return gelu(x) + tanh(x) * sigmoid(x) + exp(-relu(x)); },
      [&] { return softmax(x, visible) + log_softmax(x, 1); },
      [&] {
        return joined({sum(x), sum(x, 0), mean(x, 1), sum(x, 2), max(x, 1), top_k(x, 3).values});
      },
      [&] {
        return permute(concat({x, narrow(x, 1, 3, 9)}, 1), {2, 0, 1});
      },
      [&] {
        return joined({embedding(table, ids), index_select(x, 1, picks), gather(x, 2, elements)});
      },
      [&] { return matmul(x, x, {.transpose_b = true}); },
      [&] { return matmul(table, x, {.transpose_b = true}); }};
  const int which = GENERATE(range(0, 8));
  CAPTURE(which);
  const auto run = [&] { return result_and_gradients(operations[which], {x, row, column, table}); };
  const std::vector<Tensor> expected = run();
  on_several_threads([&] { CHECK(agree(run(), expected)); });
  on_every_target([&] { CHECK(agree(run(), expected)); });
  const Threads threads(3);
  CHECK(agree(run(), run(), 0));
}

TEST_CASE("a repeated id's row gets the sum of its gradients, on several threads") {
  on_several_threads([] {
    for (int repeats : {3, 3000}) {
      const Tensor table = trainable(zeros({5, 130}));
      sum(embedding(table, Ids::full({repeats}, 3))).backward();
      CHECK(agree(table.grad(),
                  expand(Tensor({5, 1}, {0, 0, 0, static_cast<float>(repeats), 0}), {5, 130}), 0));
    }
  });
}

TEST_CASE("parallel_for visits each item once, and an error in it reaches the caller") {
  on_several_threads([] {
    for (int count : {1, 2, 17, 1000}) {
      std::vector<int> visits(count);
      detail::parallel_for(count, detail::cost_per_thread * 8, [&](int begin, int end) {
        for (int i = begin; i < end; ++i) ++visits[i];
      });
      CHECK(visits == std::vector<int>(count, 1));
    }
    const auto failing = [](int, int end) {
      if (end == 100) throw Error("in the last range");
    };
    CHECK_THROWS_WITH(detail::parallel_for(100, detail::cost_per_thread, failing),
                      "in the last range");
  });
  CHECK_THROWS_AS(set_thread_count(-1), Error);
  CHECK_THROWS_AS(set_thread_count(1025), Error);
}

TEST_CASE("the host's threads, floating-point mode and signal handlers are left as they were") {
  const auto keeps_denormals = [] {
    volatile float smallest = std::numeric_limits<float>::min();
    volatile float denormal = smallest / 4;
    return denormal * 4 == smallest;
  };
  const int host_threads = omp_get_max_threads();
  omp_set_num_threads(5);
  const auto host_handler = std::signal(SIGINT, SIG_IGN);
  {
    const Threads threads(3);
    const Tensor x = variable({512, 512});
    sum(softmax(linear(tanh(matmul(x, x)), x))).backward();
    CHECK_THROWS(
        detail::parallel_for(9, detail::cost_per_thread, [](int, int) { throw Error("stop"); }));
    CHECK(omp_get_max_threads() == 5);
  }
  CHECK(std::signal(SIGINT, host_handler) == SIG_IGN);
  CHECK(std::fegetround() == FE_TONEAREST);
  int flushing = 0;
#pragma omp parallel num_threads(3) reduction(+ : flushing)
  flushing += keeps_denormals() ? 0 : 1;
  CHECK(flushing == 0);
  omp_set_num_threads(host_threads);
}

TEST_CASE("threads can share a weight at inference") {
  const Tensor w = variable({70, 90}), x = randn({5, 90});
  std::vector<Tensor> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Tensor& result : results) {
    threads.emplace_back([&, out = &result] {
      const Inference inference;
      for (int i = 0; i < 50; ++i) *out = linear(x, w);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(agree(results, std::vector<Tensor>(4, looped_product(x, w))));
}

TEST_CASE("a large model's weights give the same products where they lie, and get no packed copy") {
  for (const int rows : {0, 1, 2, 3, 7, 25}) check_products(rows, 37, 70, on_every_target, true);
  check_products(26, 8200, 3, on_every_target, true);  // deeper than one panel
  check_products(770, 9, 33, on_every_target, true);   // more rows than one block
  check_products(2, 600, 190, on_several_threads, true);

  const Tensor small = randn({4, 4}), large = randn({4, 4});
  detail::keep_unpacked_if_large({small});
  detail::keep_unpacked_if_large({large, Tensor::uninitialized({1 << 24})});
  const auto packed = [](const Tensor& w) {
    return detail::packed_weight(w, detail::as_matrix(w));
  };
  CHECK(packed(small) == packed(small));
  CHECK(packed(large) != packed(large));
}
