// The layer that docs/attention.md quotes.

#include "heed/attention.hpp"

#include "tests/support/tensors.hpp"

using namespace heed;

namespace {

// Four query heads of size 16, which share two key/value heads.
struct OwnAttention : Module {
  Linear query = child("query", Linear(64, 64));
  Linear key = child("key", Linear(64, 32));
  Linear value = child("value", Linear(64, 32));
  Linear output = child("output", Linear(64, 64));

  // [B, T, 64] -> [B, T, 64]
  Tensor operator()(const Tensor& x, const Placement& at, LayerCache* cache) const {
    return call([&] {
      const Tensor q = rope(query(x), at.positions, {.heads = 4});
      const Tensor k = rope(key(x), at.positions, {.heads = 2});
      const TiledAttentionOptions options = {
          .heads = 4, .key_value_heads = 2, .causal = true, .visible = at.visible};
      if (cache == nullptr) return output(tiled_attention(q, k, value(x), options));
      cache->append(k, value(x));
      return output(tiled_attention(q, *cache, options));
    });
  }
};

}  // namespace

TEST_CASE("the manual's attention layer gives the same result with a cache as without") {
  manual_seed(1);
  const OwnAttention layer;
  const Inference inference;
  const Ids tokens({{5, 6, 7, 8}, {0, 0, 7, 8}});
  const Mask real = tokens != 0;
  const Tensor x = randn({2, 4, 64});
  const Tensor whole = layer(x, place(tokens, real), nullptr);

  Cache cache;
  const auto read = [&](int first, int count) {
    const Placement at =
        place(narrow(tokens, 1, first, count), narrow(real, 1, first, count), &cache);
    return layer(narrow(x, 1, first, count), at, &cache.layer(0));
  };
  CHECK(testing::agree(read(0, 3), narrow(whole, 1, 0, 3)));
  CHECK(testing::agree(read(3, 1), narrow(whole, 1, 3, 1)));
  cache.truncate(2);
  CHECK(testing::agree(read(2, 2), narrow(whole, 1, 2, 2)));
}
