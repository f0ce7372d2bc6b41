#include <climits>
#include <heed_core.hpp>
#include <sstream>

#include "tests/support/tensors.hpp"

using namespace heed;
using heed::testing::agree;

// A program's own operators, in forms that match their arguments less well than they could.
namespace own_operators {

int calls = 0;

void operator-=(const Tensor& /*w*/, const Tensor& /*step*/) { ++calls; }
void operator*=(Tensor& /*x*/, double /*factor*/) { ++calls; }
template <class T>
void operator+=(Tensor& /*x*/, const T& /*anything*/) {
  ++calls;
}
void operator+(const Ids& /*ids*/, long /*step*/) { ++calls; }
void operator+(const Loss& /*loss*/, const Tensor& /*term*/) { ++calls; }
void operator+=(Loss& /*a*/, const Loss& /*b*/) { ++calls; }
void operator/=(Loss& /*loss*/, double /*divisor*/) { ++calls; }
void operator<<(std::ostream& /*out*/, const Loss& /*loss*/) { ++calls; }
void to_string(const Loss& /*loss*/) { ++calls; }

TEST_CASE("heed's added operators give way to a program's own, whatever their parameters") {
  Tensor x = ones({1});
  Loss loss{scalar(1), 1};
  std::ostringstream out;
  x -= ones({1});
  x *= 0.5F;
  x += x;
  Ids({1}) + 1;
  loss + x;
  loss += Loss{};
  loss /= 2;
  out << loss;
  to_string(loss);
  CHECK(calls == 9);
}

}  // namespace own_operators

TEST_CASE("x += y makes a new tensor, which other handles and the graph do not see") {
  const Tensor w = trainable(Tensor({1, 2}));
  Tensor x = w * w;
  const Tensor before = x;
  x += w;
  x *= w;
  x -= 1;
  x /= 2.0;
  CHECK(agree(x, Tensor({0.5F, 5.5F})));
  CHECK(agree(before, Tensor({1, 4})));
  sum(x).backward();  // (3 w² + 2 w) / 2
  CHECK(agree(w.grad(), Tensor({2.5F, 8})));

  Tensor handle = w;
  handle += ones({2});
  CHECK(agree(w, Tensor({1, 2})));
}

TEST_CASE("with gradients off, an update changes a parameter in place") {
  const Linear layer(1, 1, {.bias = false, .weight = Tensor({{4}})});
  for (int step = 0; step < 2; ++step) {
    layer.zero_grad();
    sum(square(layer(ones({1})))).backward();
    const NoGrad scope;
    for (const Tensor& w : layer.parameters()) w -= 0.25F * w.grad();
  }
  CHECK(layer(ones({1})).item() == 1);
  CHECK(layer.weight.requires_grad());
  CHECK_THROWS_WITH(layer.weight *= 2, mentions("NoGrad"));

  const NoGrad scope;
  Tensor batch = layer.weight, plain = ones({1});
  const Tensor kept = plain;
  batch += ones({3, 1});
  plain += 1;
  CHECK(agree(batch, full({3, 1}, 2)));
  CHECK(layer.weight.item() == 1);
  CHECK(kept.item() == 1);
  CHECK_THROWS_WITH(kept += 1, mentions("const tensor"));
}

TEST_CASE("a mask multiplies as ones and zeros") {
  const Tensor x = trainable(Tensor({{1, 2}, {3, 4}}));
  const Mask keep({1, 0});
  CHECK(agree(x * keep, Tensor({{1, 0}, {3, 0}})));
  CHECK(agree(~keep * x, Tensor({{0, 2}, {0, 4}})));
  CHECK(agree(Saved(x) * Mask{}, x));
  CHECK((keep ^ Mask({1, 1})).values() == Mask({0, 1}).values());
  Mask both = keep;
  CHECK((both |= ~keep).values() == Mask({1, 1}).values());
  CHECK((both &= keep).values() == keep.values());
  CHECK((2.5 < x).values() == (x > 2.5F).values());
  CHECK(check_gradients([&] { return x * keep; }, {x}).passed);
  CHECK_THROWS_WITH(x * Mask({1, 0, 1}), mentions("[2, 2]"));
}

TEST_CASE("ids take whole-number arithmetic and comparisons") {
  Ids ids({-1, 2, 5});
  CHECK((2 * ids + 1).values() == std::vector{-1, 5, 11});
  CHECK((ids % 3).values() == std::vector{2, 2, 2});
  CHECK((unsqueeze(ids, 1) - ids).at({2, 0}) == 6);
  CHECK((ids < 2).values() == Mask({1, 0, 0}).values());
  CHECK((ids <= 2).values() == Mask({1, 1, 0}).values());
  CHECK((2 > ids).values() == Mask({1, 0, 0}).values());
  CHECK((ids >= Ids({0, 2, 6})).values() == Mask({0, 1, 0}).values());
  ids -= std::size_t{1};
  ids *= 2;
  CHECK(ids.values() == std::vector{-4, 2, 8});
  CHECK_THROWS_WITH(ids + INT_MAX, mentions("too large"));
  CHECK_THROWS_WITH(ids + (1L << 40), mentions("too large"));
  CHECK_THROWS_WITH(ids % 0, mentions("divisor is 0"));
  CHECK_THROWS_WITH(ids + Ids({1, 2}), mentions("[3]"));
}

TEST_CASE("beside a tensor or a number, a loss stands for its mean") {
  const Tensor penalty = trainable(scalar(5));
  const Loss loss{scalar(8), 4}, other{scalar(30), 10};
  Loss total = loss + 0.1F * penalty;
  CHECK(total.item() == Approx(2.5));
  CHECK(total.count == 4);
  total.backward();
  CHECK(penalty.grad().item() == Approx(0.1));
  CHECK((loss + 0.5F * other).item() == Approx(3.5));
  CHECK((loss / 4 + other).item() == Approx(3.5));
  CHECK((Loss{} - penalty).item() == -5);
  CHECK((penalty - loss).item() == 3);
  total += scalar(1);
  total += other;
  CHECK(total.item() == Approx((14.0 + 30) / 14));
  total *= 7;
  total /= 2;
  CHECK((-total).item() == Approx(-11));
  CHECK(total.count == 14);
  CHECK_THROWS_WITH(loss + ones({2}), mentions("[2]"));
}

TEST_CASE("tensors and losses print with a format for floats") {
  const Loss loss{scalar(1), 3};
  CHECK(fmt::format("{:.2f}", Tensor({1, -0.126F})) == "[ 1.00, -0.13] shape [2]");
  CHECK(fmt::format("{:.{}f} {:6.1e}", loss, 2, scalar(1500)) == "0.33 1.5e+03");
  CHECK(fmt::format("{} {:.1f}", loss, Tensor()) == "0.3333 undefined");
  std::ostringstream out;
  out << loss << ' ' << Shape{2, 3} << ' ' << Ids({7}) << ' ' << Mask({1});
  CHECK(out.str() == "0.3333 [2, 3] [7] shape [1] [1] shape [1]");
}
