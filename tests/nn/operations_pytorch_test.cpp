// The operations and layers of <heed/ops.hpp>, against the results that make_operations.py records
// and against finite differences.

#include <functional>
#include <heed/derivatives.hpp>
#include <heed/ops.hpp>
#include <string>
#include <vector>

#include "tests/support/fixture.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

using Operands = std::vector<Tensor>;

Tensor cosine_weighted(const Tensor& x) { return sum(flatten(x) * cos(arange(x.numel()))); }

void check_recorded(const std::string& name, const std::vector<Shape>& shapes,
                    const std::function<Tensor(const Operands&)>& function) {
  static const Fixture fixture("operations.safetensors", "all");
  CAPTURE(name);
  int count = 0;
  for (const Shape& shape : shapes) count += shape.numel();
  const Tensor numbers = trainable(narrow(fixture["numbers"], 0, 0, count));
  const auto result = [&] {
    Operands x;
    int first = 0;
    for (const Shape& shape : shapes) {
      x.push_back(reshape(narrow(numbers, 0, first, shape.numel()), shape));
      first += shape.numel();
    }
    return function(x);
  };
  for (bool reference : {false, true}) {
    CAPTURE(reference);
    const UseReference twins(reference);
    const Tensor y = result();
    CHECK(agree(y, fixture[name + "/output"]));
    numbers.zero_grad();
    cosine_weighted(y).backward();
    CHECK(agree(numbers.grad(), fixture[name + "/gradient"]));
  }
  CHECK(check_gradients(result, {numbers}));

  const HigherOrder higher_order;
  const Tensor first =
      gradients(cosine_weighted(sin(result())), {numbers}, {.create_graph = true})[0];
  CHECK(agree(gradients(cosine_weighted(first), {numbers})[0], fixture[name + "/second"], 1e-4F));
}

}  // namespace

TEST_CASE("convolutions agree with PyTorch, to the second derivative") {
  check_recorded("conv1d", {{2, 2, 5}, {3, 2, 2}, {3}},
                 [](const Operands& x) { return conv1d(x[0], x[1], x[2]); });
  check_recorded("conv1d options", {{2, 4, 6}, {2, 2, 3}}, [](const Operands& x) {
    return conv1d(x[0], x[1], {}, {.stride = 2, .padding = 3, .dilation = 2, .groups = 2});
  });
  check_recorded("conv1d causal", {{1, 2, 5}, {2, 2, 3}, {2}}, [](const Operands& x) {
    return conv1d(x[0], x[1], x[2], {.dilation = 2, .causal = true});
  });
  check_recorded("conv2d", {{2, 2, 3, 4}, {2, 2, 3, 3}, {2}},
                 [](const Operands& x) { return conv2d(x[0], x[1], x[2], {.padding = 1}); });
  check_recorded("conv2d options", {{1, 4, 5, 3}, {4, 2, 2, 3}, {4}}, [](const Operands& x) {
    return conv2d(x[0], x[1], x[2],
                  {.stride = {2, 1}, .padding = {0, 2}, .dilation = {1, 2}, .groups = 2});
  });
}

TEST_CASE("2-D pooling agrees with PyTorch, to the second derivative") {
  const auto check = [](const std::string& name, auto pool) {
    check_recorded(name, {{2, 2, 5, 4}}, [=](const Operands& x) { return pool(x[0], 2, {}); });
    check_recorded(name + " options", {{1, 2, 5, 4}}, [=](const Operands& x) {
      return pool(x[0], {3, 2}, {.stride = {2, 1}, .padding = {1, 0}});
    });
  };
  check("max_pool2d", max_pool2d);
  check("avg_pool2d", avg_pool2d);
}

TEST_CASE("functions, layouts and reductions agree with PyTorch, to the second derivative") {
  const auto check = [](const std::string& name, Tensor (*function)(const Tensor&)) {
    check_recorded(name, {{2, 3, 4}}, [=](const Operands& x) { return function(x[0]); });
  };
  check("log", [](const Tensor& x) { return log(square(x) + 0.5F); });
  check("rsqrt", [](const Tensor& x) { return rsqrt(square(x) + 0.5F); });
  check("erf", [](const Tensor& x) { return erf(x); });
  check("silu", silu);
  check("pad", [](const Tensor& x) { return pad(x, {1, 2, 0, 1}, 0.5F); });
  check("pad negative", [](const Tensor& x) { return pad(x, {-1, 2, 1, -2}); });
  check("flatten", [](const Tensor& x) { return flatten(x, 0, 1); });
  check("flip", [](const Tensor& x) { return flip(x, 1); });
  check("flip several", [](const Tensor& x) { return flip(x, {0, -1}); });
  check("cumsum", [](const Tensor& x) { return cumsum(x, 1); });
  check("var", [](const Tensor& x) { return var(x); });
  check("var along", [](const Tensor& x) { return var(x, 1, true, 0); });
  check("var several", [](const Tensor& x) { return var(x, {0, 2}); });
  check("tril", [](const Tensor& x) { return tril(x, -1); });
  check("triu", [](const Tensor& x) { return triu(x, 1); });
  check("sort", [](const Tensor& x) { return sort(x).values; });
  check("sort descending", [](const Tensor& x) { return sort(x, 1, {.descending = true}).values; });
  check("top_k", [](const Tensor& x) { return top_k(x, 2, 1).values; });
  check("sum", [](const Tensor& x) { return sum(x, {0, 2}); });
  check("mean", [](const Tensor& x) { return mean(x, {-1, 1}, true); });
  check("max", [](const Tensor& x) { return max(x, std::vector{0, 1}); });
  check("min", [](const Tensor& x) { return min(x, {2, 0}, true); });
  check("logsumexp", [](const Tensor& x) { return logsumexp(x, {0, 2}); });
}

TEST_CASE("einsum agrees with PyTorch, to the second derivative") {
  const auto check = [](const std::string& equation, const std::vector<Shape>& shapes) {
    check_recorded(equation, shapes, [&](const Operands& x) { return einsum(equation, x); });
  };
  check("bqd,bkd->bqk", {{2, 3, 2}, {2, 4, 2}});
  check("ji, jk -> ki", {{3, 2}, {3, 4}});
  check("bA,ab", {{2, 3}, {4, 2}});
  check("ii", {Shape{3, 3}});
  check("iji->ji", {{3, 2, 3}});
  check("i,j", {Shape{3}, Shape{2}});
  check(",i->i", {Shape{}, Shape{3}});
  check("bi,oij,bj->bo", {{2, 3}, {2, 3, 2}, {2, 2}});
  check("...ij,...jk", {{2, 1, 2, 3}, {3, 3, 2}});
  check("i...,i...->...", {{2, 3}, {2, 2, 1}});
  check("...i->i", {{2, 2, 3}});
  check("ij,jk->ik", {{2, 3}, {1, 2}});
}

TEST_CASE("convolution layers take PyTorch's weights and agree with it") {
  const Conv1d one(4, 2, 3, {.padding = 1, .groups = 2});
  check_against({"operations.safetensors", "Conv1d"}, one,
                [&](Inputs& in) { return one(in["x"]); });
  const Conv2d two(2, 3, {2, 3}, {.stride = {2, 1}, .bias = false});
  check_against({"operations.safetensors", "Conv2d"}, two,
                [&](Inputs& in) { return two(in["x"]); });
}
