// Accuracy, edge cases and errors of the smaller operations of <heed/ops.hpp>.

#include <bit>
#include <cmath>
#include <cstdint>
#include <heed/ops.hpp>
#include <vector>

#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// The largest error of f, in units in the last place, on floats spread evenly over the bit patterns
// from `low` to `high`.
double worst_ulps(Tensor (*f)(const Tensor&), double (*exact)(double), float low, float high) {
  const auto first = std::bit_cast<std::uint32_t>(low), last = std::bit_cast<std::uint32_t>(high);
  std::vector<float> x;
  for (std::uint32_t bits = first; bits <= last; bits += (last - first) / 20011) {
    x.push_back(std::bit_cast<float>(bits));
  }
  const std::vector<float> y = f(Tensor(x)).to_vector();
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double expected = exact(x[i]);
    const double error =
        std::abs(y[i] - expected) / std::ldexp(1.0, std::ilogb(expected + 1e-300) - 23);
    if (!(error <= worst)) worst = std::isnan(error) ? HUGE_VAL : error;
  }
  return worst;
}

}  // namespace

// What a program written before heed had these overloads may have defined for itself.
namespace own_overloads {

using namespace heed;

int sum(const Tensor&, const std::vector<int>&) { return 1; }
int mean(const Tensor&, std::initializer_list<int>, bool = false) { return 2; }
int max(const Tensor&, const Shape&, int) { return 3; }
int top_k(const Tensor&, std::size_t, std::int64_t) { return 4; }

}  // namespace own_overloads

TEST_CASE("reductions over several dimensions leave other calls as they were") {
  const Tensor x = reshape(arange(6), {2, 3});
  CHECK(agree(sum(x, {}), sum(x, 0)));
  CHECK(agree(sum(x, std::vector{1}), sum(x, 1)));
  CHECK(agree(sum(x, {0, 1}, true), full({1, 1}, 15)));
  using namespace own_overloads;
  CHECK(sum(x, {0, 1}) == 1);
  CHECK(sum(x, std::vector{0, 1}) == 1);
  CHECK(mean(x, {0, 1}, true) == 2);
  CHECK(max(x, {0, 1}, true) == 3);
  CHECK(top_k(x, 1, 0) == 4);
}

TEST_CASE("log, rsqrt, erf and silu are accurate on every target") {
  on_every_target([] {
    const auto exact_log = [](double x) { return std::log(x); };
    CHECK(worst_ulps(log, exact_log, 1e-45F, 3.4e38F) < 1);
    CHECK(worst_ulps(log, exact_log, 0.3F, 3) < 1);
    CHECK(worst_ulps(log, exact_log, 0.99F, 1.01F) < 1);
    CHECK(worst_ulps(
              rsqrt, [](double x) { return 1 / std::sqrt(x); }, 1e-37F, 3e38F) < 2);
    const auto exact_erf = [](double x) { return std::erf(x); };
    CHECK(worst_ulps(erf, exact_erf, 1e-30F, 1e30F) < 5);
    CHECK(worst_ulps(erf, exact_erf, -0.5F, -5) < 5);
    const auto exact_silu = [](double x) { return x / (1 + std::exp(-x)); };
    CHECK(worst_ulps(silu, exact_silu, 1e-20F, 1e30F) < 5);
    CHECK(worst_ulps(silu, exact_silu, -0.01F, -60) < 5);
  });
}

TEST_CASE("log, rsqrt, erf and silu give the usual special values") {
  constexpr float inf = INFINITY;
  on_every_target([&] {
    CHECK(agree(log(vector_of({1, 0, -0.0F, -1, -1e-45F, inf, -inf, NAN, -NAN})),
                vector_of({0, -inf, -inf, NAN, NAN, inf, NAN, NAN, NAN}), 0));
    CHECK(
        agree(rsqrt(vector_of({0, -0.0F, -1, inf, NAN})), vector_of({inf, -inf, NAN, 0, NAN}), 0));
    CHECK(agree(erf(vector_of({0, inf, -inf, NAN})), vector_of({0, 1, -1, NAN}), 0));
    CHECK(agree(silu(vector_of({0, 200, -200, inf, NAN})), vector_of({0, 200, 0, inf, NAN}), 0));
  });
  const Tensor x = trainable(vector_of({-200, 200}));
  sum(silu(x) + erf(x)).backward();
  CHECK(agree(x.grad(), vector_of({0, 1})));
}

TEST_CASE("sort is stable and puts NaN above every number, as top_k does") {
  const Tensor x = vector_of({2, NAN, 1, INFINITY, 2, NAN});
  CHECK(sort(x).indices.values() == std::vector{2, 0, 4, 3, 1, 5});
  CHECK(sort(x, 0, {.descending = true}).indices.values() == std::vector{1, 5, 3, 0, 4, 2});
  CHECK(sort(ones({2, 0})).values.shape() == Shape{2, 0});
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const Tensor y = to_tensor(random_ids(random_shape(3, random), 3, random));
    const int dim = random.below(3), k = 1 + random.below(y.size(dim));
    const Ids all = sort(y, dim, {.descending = true}).indices;
    CHECK(top_k(y, k, dim).indices.values() == narrow(all, dim, 0, k).values());
  }
}

TEST_CASE("cumsum and var keep their precision, and triangles hide NaN") {
  CHECK(agree(select(cumsum(full({200000}, 0.1F), 0), 0, -1), scalar(20000), 1e-7F));
  CHECK(agree(var(arange(3) + 1e6F), scalar(1)));
  CHECK(std::isnan(var(scalar(1)).item()));
  CHECK(agree(tril(Tensor({{1, NAN}, {3, 4}})), Tensor({{1, 0}, {3, 4}})));
  CHECK(agree(triu(ones({2, 2}), -2000000000), ones({2, 2})));
  CHECK(flatten(scalar(1)).shape() == Shape{1});
  CHECK(flatten(ones({0, 2, 3}), 1).shape() == Shape{0, 6});
}

TEST_CASE("sample_logits draws from the softmax, and repeats with its seed") {
  const Tensor probabilities = vector_of({0, 0.1F, 0.6F, 0, 0.3F, 0});
  const Tensor logits = expand(log(probabilities) + 50, {2, 5000, 6});
  Random random(1), again(1);
  const Ids drawn = sample_logits(logits, random);
  CHECK(drawn.shape() == Shape{2, 5000});
  CHECK(drawn.values() == sample_logits(logits, again).values());
  CHECK(agree(mean(one_hot(drawn, 6), {0, 1}), probabilities, 0.02F));  // four standard errors
  CHECK(count_true((drawn == 0) | (drawn == 3) | (drawn == 5)) == 0);
  CHECK(sample_logits(vector_of({0, INFINITY, 0}))[0] == 1);
}

TEST_CASE("the smaller operations name what is wrong") {
  const Tensor x = ones({2, 3});
  CHECK_THROWS_WITH(sum(x, {0, -2}), mentions("sum: dimension 0 of [2, 3] is given twice"));
  CHECK_THROWS_WITH(mean(x, {0, 2}), mentions("mean: shape [2, 3] has no dimension 2"));
  CHECK_THROWS_WITH(max(x, std::vector<int>{}), mentions("max: the list of dimensions"));
  CHECK_THROWS_WITH(top_k(x, 3, 0), mentions("cannot take 3 from dimension 0 of [2, 3]"));
  CHECK_THROWS_WITH(var(x, 0, false, -1), mentions("var: the correction"));
  CHECK_THROWS_WITH(cumsum(x, 2), mentions("cumsum: shape [2, 3] has no dimension 2"));
  CHECK_THROWS_WITH(sort(x, -3), mentions("sort: shape [2, 3] has no dimension -3"));
  CHECK_THROWS_WITH(flatten(x, 1, 0), mentions("flatten: dimension 1 of [2, 3] comes after"));
  CHECK_THROWS_WITH(flip(x, {1, -1}), mentions("flip: dimension 1 of [2, 3] is given twice"));
  CHECK_THROWS_WITH(tril(ones({3})), mentions("tril: expected matrices"));
  CHECK_THROWS_WITH(pad(x, {1, 1, 1}), mentions("pad: expected two amounts"));
  CHECK_THROWS_WITH(pad(x, {1, 1, 1, 1, 1, 1}), mentions("pad: expected two amounts"));
  CHECK_THROWS_WITH(pad(x, {-2, -2}), mentions("cannot pad dimension 1 of [2, 3] by -2 and -2"));
  CHECK_THROWS_WITH(pad(x, {0, 100000, 0, 100000}), mentions("too large"));
  CHECK_THROWS_WITH(sample_logits(scalar(1)), mentions("expected logits [..., classes]"));
  CHECK_THROWS_WITH(sample_logits(Tensor({{0, 0}, {0, NAN}})),
                    mentions("row 1 of [2, 2] has a NaN"));
  CHECK_THROWS_WITH(sample_logits(full({2}, -INFINITY)), mentions("has only -inf"));
  for (const auto function : std::vector<Tensor (*)(const Tensor&)>{rsqrt, erf, silu, var}) {
    CHECK_THROWS_WITH(function({}), mentions("undefined"));
  }
}
