// What the operations compute: NumPy's results, or those of a plain loop.

#include <limits>
#include <sstream>

#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

Tensor counting(const Shape& shape) { return reshape(arange(shape.numel()), shape); }

// The element of x that lands at `index` when x is broadcast to `shape`.
float broadcast_element(const Tensor& x, const Shape& shape, int index) {
  int offset = 0;
  for (int dim = -1, stride = 1; dim >= -x.rank(); stride *= x.size(dim), --dim) {
    offset += index % shape[dim] % x.size(dim) * stride;
    index /= shape[dim];
  }
  return x.data()[offset];
}

}  // namespace

TEST_CASE("new tensors") {
  CHECK(agree(full({2}, 3), vector_of({3, 3})));
  CHECK(agree(ones({1, 2}) + zeros({2}), Tensor({1, 2}, {1, 1})));
  CHECK(scalar(4).rank() == 0);
  CHECK(scalar(4).item() == 4);
  CHECK(counting({2, 3}).at({1, 2}) == 5);
  CHECK(agree(one_hot(Ids({2}, {2, 0}), 3), Tensor({2, 3}, {0, 0, 1, 1, 0, 0})));
  CHECK(agree(to_tensor(Ids({2}, {7, -1})), vector_of({7, -1})));

  Random random(1);
  const Tensor normal = randn({20000}, random), uniform = rand({20000}, random);
  CHECK(mean(normal).item() == Approx(0).margin(0.03));
  CHECK(mean(square(normal)).item() == Approx(1).margin(0.04));
  CHECK(mean(uniform).item() == Approx(0.5).margin(0.01));
  CHECK((min(uniform).item() >= 0 && max(uniform).item() < 1));
  manual_seed(1);
  CHECK(agree(randn({20000}), normal, 0));
  CHECK(Random(1, 0).bits() != Random(1, 1).bits());
}

TEST_CASE("arithmetic and comparisons broadcast as in NumPy") {
  CHECK(agree(counting({4, 1}) + vector_of({10, 20, 30}),
              Tensor({4, 3}, {10, 20, 30, 11, 21, 31, 12, 22, 32, 13, 23, 33})));
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Shape most = random_shape(random.below(6), random);
    const Tensor a = to_tensor(random_ids(random_broadcast_source(most, random), 4, random));
    const Tensor b = to_tensor(random_ids(random_broadcast_source(most, random), 3, random)) + 1;
    CAPTURE(a.shape(), b.shape());
    Shape shape = a.rank() > b.rank() ? a.shape() : b.shape();
    for (int dim = -std::min(a.rank(), b.rank()); dim < 0; ++dim) {
      shape = shape.with(dim, std::max(a.size(dim), b.size(dim)));
    }
    const auto looped = [&](const std::function<float(float, float)>& f) {
      std::vector<float> values(shape.numel());
      for (int i = 0; i < shape.numel(); ++i) {
        values[i] = f(broadcast_element(a, shape, i), broadcast_element(b, shape, i));
      }
      return Tensor(shape, values);
    };
    CHECK(agree(a + b, looped(std::plus<>())));
    CHECK(agree(a - b, looped(std::minus<>())));
    CHECK(agree(a * b, looped(std::multiplies<>())));
    CHECK(agree(a / b, looped(std::divides<>())));
    CHECK(agree(to_tensor(a < b), looped(std::less<>())));
    CHECK(agree(to_tensor(a <= b), looped(std::less_equal<>())));
    CHECK(agree(to_tensor(a > b), looped(std::greater<>())));
    CHECK(agree(to_tensor(a >= b), looped(std::greater_equal<>())));
    CHECK(agree(to_tensor(a == b), looped(std::equal_to<>())));
    CHECK(agree(to_tensor(a != b), looped(std::not_equal_to<>())));
    CHECK(agree(maximum(a, b), looped([](float x, float y) { return std::max(x, y); })));
    CHECK(agree(minimum(a, b), looped([](float x, float y) { return std::min(x, y); })));
    CHECK(agree(where(a > 1, a, b), looped([](float x, float y) { return x > 1 ? x : y; })));
    CHECK(agree(expand(a, shape), looped([](float x, float) { return x; })));
  }
}

TEST_CASE("a number acts as a scalar tensor") {
  const Tensor x = vector_of({1, 2, 4}), two = scalar(2);
  CHECK(agree({x + 2, x - 2, x * 2, x / 2, -x}, {x + two, x - two, x * two, x / two, x * -1}));
  CHECK(agree({2 + x, 2 - x, 2 * x, 2 / x}, {two + x, two - x, two * x, two / x}));
  CHECK(agree(to_tensor(x < 2) + 2 * to_tensor(x <= 2) + 4 * to_tensor(x == 2),
              vector_of({3, 6, 0})));
  CHECK(agree(to_tensor(x > 2) + 2 * to_tensor(x >= 2) + 4 * to_tensor(x != 2),
              vector_of({4, 2, 7})));
  CHECK(agree(where(x > 1, x, 9), vector_of({9, 2, 4})));
  CHECK(agree(where(x > 1, 9, x), vector_of({1, 9, 9})));
}

TEST_CASE("reductions") {
  const Tensor x({2, 3}, {1, 5, 5, 4, 2, 7});
  CHECK(agree({sum(x), mean(x), max(x), min(x)}, {scalar(24), scalar(4), scalar(7), scalar(1)}));
  CHECK(agree(sum(x, 0), vector_of({5, 7, 12})));
  CHECK(agree(sum(x, -1, true), Tensor({2, 1}, {11, 13})));
  CHECK(agree(mean(x, 0, true), Tensor({1, 3}, {2.5, 3.5, 6})));
  CHECK(agree(max(x, 1), vector_of({5, 7})));
  CHECK(agree(min(x, 0), vector_of({1, 2, 5})));
  CHECK(agree(sum(counting({2, 2, 2}), 1), Tensor({2, 2}, {2, 4, 10, 12})));
  CHECK(agree(logsumexp(x, 1), vector_of({5.70226F, 7.05499F})));
  CHECK(logsumexp(Tensor({3, 2}, {1e4, 0, -INFINITY, 3, -INFINITY, -INFINITY}), 1).to_vector() ==
        std::vector<float>{1e4, 3, -INFINITY});
  CHECK(argmax(x).values() == std::vector<int>{1, 2});
  CHECK(argmax(x, 0).values() == std::vector<int>{1, 0, 1});
  CHECK(agree(top_k(x, 2).values, Tensor({2, 2}, {5, 5, 7, 4})));
  CHECK(top_k(x, 2).indices.values() == std::vector<int>{1, 2, 2, 0});
  // A running float total would be 1% out.
  CHECK(mean(full({2000000}, 0.1F)).item() == Approx(0.1).epsilon(1e-5));
}

TEST_CASE("of equal extremes the first gets the gradient, and NaN beats every number") {
  const Tensor x = trainable(vector_of({2, 2})), y = trainable(vector_of({2, 2}));
  (max(x) + min(x, 0) + sum(maximum(x, y)) + sum(minimum(x, y))).backward();
  CHECK(agree(x.grad(), vector_of({4, 2})));
  CHECK(agree(y.grad(), vector_of({0, 0})));

  const Tensor bad = vector_of({1, not_a_number, 3});
  CHECK(std::isnan(max(bad).item()));
  CHECK(std::isnan(min(bad).item()));
  CHECK(argmax(bad)[0] == 1);
  CHECK(top_k(bad, 3).indices.values() == std::vector<int>{1, 2, 0});
  CHECK(agree({maximum(bad, scalar(0)), maximum(scalar(0), bad)}, {bad, bad}));
  CHECK(agree({minimum(bad, scalar(9)), minimum(scalar(9), bad)}, {bad, bad}));
}

TEST_CASE("rearranging and indexing") {
  const Tensor x = counting({2, 3});
  CHECK(reshape(x, {-1, 2}).shape() == Shape{3, 2});
  CHECK(reshape(x, {6}).data() == x.data());
  CHECK(unsqueeze(x, -1).shape() == Shape{2, 3, 1});
  CHECK(squeeze(unsqueeze(x, 1), 1).shape() == x.shape());
  CHECK(agree(transpose(x), Tensor({3, 2}, {0, 3, 1, 4, 2, 5})));
  CHECK(agree(permute(counting({2, 2, 3}), {2, 0, 1}),
              Tensor({3, 2, 2}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11})));
  CHECK(agree(narrow(x, 1, -2, 2), Tensor({2, 2}, {1, 2, 4, 5})));
  CHECK(agree(select(x, 0, -1), vector_of({3, 4, 5})));
  CHECK(agree(concat({x, counting({2, 1})}, 1), Tensor({2, 4}, {0, 1, 2, 0, 3, 4, 5, 1})));
  CHECK(agree(stack_along({select(x, 0, 0), select(x, 0, 1)}, -1), transpose(x)));
  CHECK(agree(split(x, {1, 2}, 1), {narrow(x, 1, 0, 1), narrow(x, 1, 1, 2)}));
  CHECK(agree(chunk(x, 2, 0), {narrow(x, 0, 0, 1), narrow(x, 0, 1, 1)}));
  CHECK(agree(unbind(x, 1), {vector_of({0, 3}), vector_of({1, 4}), vector_of({2, 5})}));
  CHECK(agree(embedding(x, Ids({1, 2}, {1, 0})), Tensor({1, 2, 3}, {3, 4, 5, 0, 1, 2})));
  CHECK(agree(index_select(x, 1, Ids({2}, {2, 2})), Tensor({2, 2}, {2, 2, 5, 5})));
  CHECK(agree(gather(x, 1, Ids({2, 1}, {2, 0})), Tensor({2, 1}, {2, 3})));
  CHECK(agree(gather(x, 0, Ids({1, 3}, {1, 0, 1})), Tensor({1, 3}, {3, 1, 5})));
}

TEST_CASE("ids and masks") {
  const Ids ids({2, 3}, {0, 1, 2, 3, 4, 5});
  const Tensor x = to_tensor(ids);
  const Ids picks({2}, {2, 0});
  CHECK(agree(to_tensor(reshape(ids, {3, -1})), reshape(x, {3, -1})));
  CHECK(agree(to_tensor(narrow(ids, 1, -2, 2)), narrow(x, 1, -2, 2)));
  CHECK(agree(to_tensor(select(ids, -1, 1)), select(x, -1, 1)));
  CHECK(agree(to_tensor(index_select(ids, 1, picks)), index_select(x, 1, picks)));
  CHECK(agree(to_tensor(expand(unsqueeze(ids, 1), {2, 2, 3})), expand(unsqueeze(x, 1), {2, 2, 3})));
  CHECK(agree(to_tensor(length_mask({1, 3}, 3)), Tensor({2, 3}, {1, 0, 0, 1, 1, 1})));
  CHECK(agree(to_tensor(causal_mask(2, 3)), Tensor({2, 3}, {1, 1, 0, 1, 1, 1})));
  CHECK((!(ids == 4)).values() == (ids != 4).values());
  const Mask column({2, 1}, {1, 0}), row({2}, {1, 0});
  CHECK(agree(to_tensor(column & row), Tensor({2, 2}, {1, 0, 0, 0})));
  CHECK(agree(to_tensor(column | row), Tensor({2, 2}, {1, 1, 1, 0})));
}

TEST_CASE("softmax neither overflows nor looks at hidden entries") {
  on_every_target([] {
    CHECK(agree(softmax(vector_of({1e4, 0})), vector_of({1, 0})));
    CHECK(agree(log_softmax(vector_of({1e4, 0})), vector_of({0, -1e4})));
    CHECK(agree(softmax(vector_of({-1e30F, -1e30F, -infinity})), vector_of({0.5, 0.5, 0})));

    const Tensor x = trainable(Tensor({2, 3}, {1, 1e9, 1, 5, not_a_number, 7}));
    const Mask visible({2, 3}, {1, 0, 1, 0, 0, 0});
    const float half = std::log(0.5F);
    CHECK(agree(softmax(x, visible), Tensor({2, 3}, {0.5, 0, 0.5, 0, 0, 0}), 0));
    CHECK(agree(log_softmax(x, visible),
                Tensor({2, 3}, {half, -infinity, half, -infinity, -infinity, -infinity})));
    softmax(x, visible).backward(counting({2, 3}));
    CHECK(agree(x.grad(), Tensor({2, 3}, {-0.5, 0, 0.5, 0, 0, 0})));
    x.zero_grad();
    log_softmax(x, visible).backward(counting({2, 3}));
    CHECK(agree(x.grad(), Tensor({2, 3}, {-1, 0, 1, 0, 0, 0})));
  });
}

TEST_CASE("empty tensors give NumPy's results") {
  const Tensor empty = trainable(zeros({0, 3})), row = trainable(ones({3}));
  const Tensor weight = trainable(ones({2, 3}));
  CHECK((empty + row).shape() == Shape{0, 3});
  CHECK(sum(empty).item() == 0);
  CHECK(std::isnan(mean(empty).item()));
  CHECK(agree(sum(empty, 0), zeros({3})));
  CHECK(max(empty, 1).shape() == Shape{0});
  CHECK(agree(matmul(empty, empty, {.transpose_a = true}), zeros({3, 3})));
  CHECK(agree(linear(zeros({2, 0}), zeros({3, 0}), row), ones({2, 3})));
  CHECK(agree(concat({empty, weight}, 0), weight));
  CHECK(unbind(empty, 0).empty());
  CHECK_THROWS_WITH(max(empty, 0), mentions("max") && mentions("[0, 3]"));
  CHECK_THROWS_AS(argmax(empty, 0), Error);

  const Tensor all =
      joined({empty * row, tanh(empty), softmax(empty), softmax(empty, 0), transpose(empty),
              linear(empty, weight), narrow(weight, 1, 1, 0),
              matmul(empty, weight, {.transpose_b = true}), embedding(weight, Ids::full({0}, 0))});
  CHECK(all.numel() == 0);
  sum(all).backward();
  CHECK(agree({empty.grad(), row.grad(), weight.grad()}, {empty, zeros({3}), zeros({2, 3})}));
}

TEST_CASE("dropout keeps the mean, follows its seed and acts only in training") {
  const Tensor x = ones({200, 201});
  const auto dropped = [&](int seed) {
    const Training training(seed);
    return dropout(x, 0.25F);
  };
  const Tensor y = dropped(1);
  const Tensor gone = to_tensor(y == 0);
  CHECK(mean(gone).item() == Approx(0.25).margin(0.01));
  CHECK(agree(y, (1 - gone) / 0.75F));
  // Neighbours, and the same place under two seeds, are independent.
  CHECK(mean(narrow(gone, 1, 0, 200) * narrow(gone, 1, 1, 200)).item() ==
        Approx(0.0625).margin(0.006));
  CHECK(mean(gone * to_tensor(dropped(2) == 0)).item() == Approx(0.0625).margin(0.006));
  on_several_threads([&] { CHECK(agree(dropped(1), y, 0)); });
  on_every_target([&] { CHECK(agree(dropped(1), y, 0)); });

  CHECK(agree(dropout(x, 0.5F), x, 0));
  const Training training(1);
  CHECK_FALSE(agree(dropout(x, 0.5F), dropout(x, 0.5F)));
  CHECK(agree(dropout(x, 0), x, 0));
  for (float bad : {-0.1F, 1.0F, not_a_number}) {
    CHECK_THROWS_WITH(dropout(x, bad), mentions("dropout"));
  }
  const Inference inference;
  CHECK(agree(dropout(x, 0.5F), x, 0));
}

TEST_CASE("tensors print their values and shape") {
  const Tensor x({2, 2}, {1.5, -20, 300, not_a_number});
  const std::string text = to_string(x);
  CHECK_THAT(text, mentions("1.5") && mentions("-20") && mentions("nan") && mentions("[2, 2]"));
  CHECK(text.find('\n') > text.find("-20"));
  CHECK(text.find('\n') < text.find("300"));
  CHECK(fmt::format("{}", x) == text);
  std::ostringstream stream;
  stream << x;
  CHECK(stream.str() == text);

  const std::string large = to_string(counting({100, 100}));
  CHECK_THAT(large, mentions("...") && mentions("9999") && !mentions("5050"));
  CHECK_THAT(to_string(Tensor()), mentions("undefined"));
  CHECK_THAT(to_string(zeros({0, 3})), mentions("[0, 3]"));
  CHECK_THAT(fmt::format("{}", Ids({2}, {41, 7})), mentions("41"));
}

TEST_CASE("errors name the operation and the shapes") {
  const Tensor a = zeros({2, 3}), b = zeros({4, 5});
  const auto both = [](const std::string& message) {
    return message.find("[2, 3]") != std::string::npos &&
           message.find("[4, 5]") != std::string::npos;
  };
  const auto message_of = [](const std::function<void()>& call) -> std::string {
    try {
      call();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };
  const std::vector<std::pair<std::string, std::function<void()>>> mismatches{
      {"matmul", [&] { matmul(a, b); }},
      {"linear", [&] { linear(a, b); }},
      {"add", [&] { a + b; }},
      {"maximum", [&] { maximum(a, b); }},
      {"where", [&] { where(a > 0, b, b); }},
      {"concat",
       [&] {
         concat({a, b}, 0);
       }},
      {"stack_along",
       [&] {
         stack_along({a, b}, 0);
       }},
      {"reshape", [&] { reshape(a, b.shape()); }},
      {"expand", [&] { expand(a, b.shape()); }},
      {"softmax", [&] { softmax(a, b > 0); }},
      {"gather", [&] { gather(a, 0, Ids::full(b.shape(), 0)); }},
      {"copy_from", [&] { a.clone().copy_from(b); }}};
  for (const auto& mismatch : mismatches) {
    const std::string message = message_of(mismatch.second);
    CHECK_THAT(message, mentions(mismatch.first) && !mentions("\n"));
    CAPTURE(message);
    CHECK(both(message));
  }

  CHECK_THROWS_WITH(sum(a, 2), mentions("sum") && mentions("[2, 3]"));
  CHECK_THROWS_WITH(narrow(a, 1, 2, 2), mentions("narrow") && mentions("[2, 3]"));
  CHECK_THROWS_WITH(select(a, 0, 2), mentions("select") && mentions("[2, 3]"));
  CHECK_THROWS_WITH(squeeze(a, 0), mentions("squeeze") && mentions("[2, 3]"));
  CHECK_THROWS_WITH(permute(a, {0, 0}), mentions("permute"));
  CHECK_THROWS_WITH(split(a, {4, -1}, 1), mentions("split"));
  CHECK_THROWS_WITH(chunk(a, 2, 1), mentions("chunk"));
  CHECK_THROWS_WITH(chunk(a, 0, 1), mentions("chunk"));
  CHECK_THROWS_WITH(concat(std::vector<Tensor>(), 0), mentions("concat"));
  CHECK_THROWS_WITH(top_k(a, 4), mentions("top_k"));
  CHECK_THROWS_WITH(linear(a, a, zeros({3})), mentions("linear"));
  CHECK_THROWS_WITH(matmul(scalar(1), a), mentions("matmul"));
  CHECK_THROWS_WITH(a.item(), mentions("[2, 3]"));
  CHECK_THROWS_WITH(a.at({2, 0}), mentions("[2, 3]"));
  CHECK_THROWS_WITH(Tensor({2, 3}, {1, 2}), mentions("[2, 3]"));
  CHECK_THROWS_WITH(Tensor() + a, mentions("undefined"));
  CHECK_THROWS_WITH(zeros({-2}), mentions("negative"));
  CHECK_THROWS_WITH(zeros({65536, 65536}), mentions("too large"));
}

TEST_CASE("an id outside its range is an error with the id and the size") {
  const Tensor table = zeros({17, 2});
  for (int id : {-1, 17, 250}) {
    const Ids ids({1}, {id});
    const std::string text = std::to_string(id);
    CHECK_THROWS_WITH(embedding(table, ids), mentions(text) && mentions("17"));
    CHECK_THROWS_WITH(index_select(table, 0, ids), mentions(text) && mentions("17"));
    CHECK_THROWS_WITH(gather(table, 0, Ids({1, 2}, {0, id})), mentions(text) && mentions("17"));
    CHECK_THROWS_WITH(one_hot(ids, 17), mentions(text) && mentions("17"));
  }
}

TEST_CASE("ids are joined, compared and chosen as tensors are") {
  const Ids a({2, 2}, {1, 2, 3, 4}), b({2, 2}, {1, 0, 0, 4});
  for (int dim : {0, 1, -1}) {
    CHECK(agree(to_tensor(concat({a, b}, dim)), concat({to_tensor(a), to_tensor(b)}, dim)));
    CHECK(
        agree(to_tensor(stack_along({a, b}, dim)), stack_along({to_tensor(a), to_tensor(b)}, dim)));
  }
  CHECK(count_true(a == b) == 2);
  CHECK(count_true(a != Ids({3, 9})) == 3);
  CHECK(where(Mask({1, 0}), a, b).values() == std::vector<int>{1, 0, 3, 4});
  CHECK(squeeze(narrow(a, 0, 1, 1), 0).shape() == Shape{2});
  CHECK(a.at({-1, 0}) == 3);
  CHECK_THROWS_WITH(a[4], mentions("element 4") && mentions("[2, 2]"));
  CHECK_THROWS_WITH(concat({a, Ids({1, 3}, {1, 2, 3})}, 0), mentions("[2, 2] and [1, 3]"));
}

TEST_CASE("scatter_add adds up repeated indices, and maximum takes a number") {
  const Tensor values({2, 3}, {1, 2, 4, 8, 16, 32});
  CHECK(agree(scatter_add(ones({2, 2}), 1, Ids({2, 3}, {1, 1, 0, 0, 0, 0}), values),
              Tensor({2, 2}, {5, 4, 57, 1})));
  CHECK(agree(minimum(maximum(values, 3), 9), Tensor({2, 3}, {3, 3, 4, 8, 9, 9})));
  CHECK(agree(where(Mask({1, 0}), 2, -3), vector_of({2, -3})));
  const auto reduces_by = [](auto dim) {
    return requires(Tensor x) { max(x, dim); };
  };
  CHECK(reduces_by(0));
  CHECK_FALSE(reduces_by(0.F));
}
