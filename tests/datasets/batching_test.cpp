#include "datasets/batching.hpp"

#include <algorithm>
#include <numeric>

#include "tests/support/catch.hpp"

using namespace heed;

TEST_CASE("a row is its tokens, the end token and padding") {
  Batch batch = make_batch({{{7}, {8, 9}}, {{4}, {4}}, {{5, 6}, {}}}, {2, 0});
  CHECK(batch.source.shape() == Shape{2, 3});
  CHECK(batch.source.values() == std::vector{5, 6, end_token, 7, end_token, pad_token});
  CHECK(batch.target.values() == std::vector{end_token, pad_token, pad_token, 8, 9, end_token});
  CHECK(pad_with_end({}).size(0) == 0);
  CHECK_THROWS_WITH(make_batch({}, {0}), mentions("index 0"));
}

TEST_CASE("an epoch has every pair once, in full batches with little padding") {
  Random lengths(1);
  std::vector<TokenPair> pairs(4000);
  double tokens = 0;
  for (TokenPair& pair : pairs) {
    int length = 5 + lengths.below(20);
    pair = {std::vector<int>(length, 4), std::vector<int>(length - 3 + lengths.below(7), 4)};
    tokens += pair.source.size() + pair.target.size() + 2;
  }
  std::vector<int> everyone(pairs.size());
  std::iota(everyone.begin(), everyone.end(), 0);

  std::vector<std::vector<int>> previous;
  for (int seed = 0; seed < 4; ++seed) {
    Random random(seed), again(seed);
    auto plan = plan_batches(pairs, 1000, random);
    CHECK(plan == plan_batches(pairs, 1000, again));
    std::vector<int> seen, widths;
    double padded = 0;
    int small = 0;
    for (const auto& indices : plan) {
      Batch batch = make_batch(pairs, indices);
      int size = std::max(batch.source.numel(), batch.target.numel());
      CHECK(size <= 1000);
      small += size < 900;
      padded += batch.source.numel() + batch.target.numel();
      widths.push_back(size / batch.source.size(0));
      seen.insert(seen.end(), indices.begin(), indices.end());
    }
    CHECK(small <= 1);
    CHECK(padded < 1.06 * tokens);
    CHECK_FALSE(std::is_sorted(widths.begin(), widths.end()));
    std::sort(seen.begin(), seen.end());
    CHECK(seen == everyone);

    // The batches' members change with the seed, but not their number.
    for (auto& indices : plan) std::sort(indices.begin(), indices.end());
    std::sort(plan.begin(), plan.end());
    if (seed > 0) CHECK(plan.size() == previous.size());
    CHECK(plan != previous);
    previous = plan;
  }
}

TEST_CASE("a pair longer than the budget is a batch by itself") {
  Random random(1);
  TokenPair wide = {std::vector<int>(50, 4), {4}};
  CHECK(plan_batches({wide, {{4}, {4}}, wide, {{4}, {4}}}, 10, random).size() == 3);
  CHECK(plan_batches({}, 10, random).empty());
  CHECK_THROWS_WITH(plan_batches({wide}, 0, random), mentions("max_tokens"));
}
