// Rotary positions, grouped-query attention, SwiGLU and the cache.

#include <cmath>
#include <type_traits>

#include "nn/attention.hpp"
#include "nn/grouped_query_attention.hpp"
#include "nn/hooks.hpp"
#include "nn/rope.hpp"
#include "nn/swiglu.hpp"
#include "nn/tiled_attention.hpp"
#include "tests/support/fixture.hpp"
#include "tests/support/twins.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

Fixture decoder_part(const std::string& name) { return {"decoder_parts.safetensors", name}; }

Placement unpadded(const Tensor& x, Cache* cache = nullptr) {
  return place(Ids::full(x.shape().without(2), 0), {}, cache);
}

void check_decoder_part(const FusedOperations& operations, const std::vector<Tensor>& inputs,
                        const std::function<Tensor()>& function) {
  const auto run = [&](bool reference) {
    return run_twin_or_fused(reference, operations,
                             [&] { return result_and_gradients(function, inputs); });
  };
  const std::vector<Tensor> expected = run(true);
  on_every_target([&] { CHECK(agree(run(false), expected, 3e-5F)); });
}

}  // namespace

TEST_CASE("rope pairs feature i with feature i + d/2") {
  const UseReference twins(GENERATE(false, true));
  const Tensor x({1, 1, 4}, {1, 0, 0, 0}), second({1, 1, 4}, {0, 1, 0, 0});
  CHECK(agree(rope(x, Ids({1, 1}, {1})), Tensor({1, 1, 4}, {0.5403F, 0, 0.8415F, 0}), 1e-4F));
  // The angles of the call before are not used again for other positions or another base.
  CHECK(agree(rope(x, Ids({1, 1}, {0})), x));
  for (const float base : {4.0F, 100.0F}) {
    const float angle = 3 / std::sqrt(base);
    CHECK(agree(rope(second, Ids::full({1}, 3), {.base = base}),
                Tensor({1, 1, 4}, {0, std::cos(angle), 0, std::sin(angle)})));
  }
}

TEST_CASE("rotated dot products depend only on the distance") {
  manual_seed(1);
  const Tensor q = randn({1, 1, 12}), k = randn({1, 1, 12});
  const auto score = [&](int at, int key_at) {
    return sum(rope(q, Ids::full({1}, at), {2}) * rope(k, Ids::full({1}, key_at), {2}));
  };
  CHECK(agree(score(5, 2), score(43, 40)));
  CHECK_FALSE(agree(score(5, 2), score(5, 3)));
}

TEST_CASE("a decoder's parts agree with PyTorch and transformers") {
  check_against(decoder_part("rope"), Module(), [](Inputs& in) {
    return rope(in["x"], Ids({0, 1, 4097, 8191}), {.base = 1e5F});
  });
  check_against(decoder_part("tiles"), Module(), [](Inputs& in) {
    return tiled_attention(
        in["q"], in["k"], in["v"],
        {.heads = 4, .key_value_heads = 2, .causal = true, .window = 105, .bias = in["bias"]});
  });
  const SwiGLU swiglu(4, 7);
  check_against(decoder_part("swiglu"), swiglu, [&](Inputs& in) { return swiglu(3 * in["x"]); });

  const auto check = [](const std::string& name, GroupedQueryAttentionOptions options) {
    options.key_value_heads = 2;
    options.head_size = 4;
    options.rope_base = 50;
    const GroupedQueryAttention layer(8, 4, options);
    check_against(decoder_part(name), layer,
                  [&](Inputs& in) { return layer(in["x"], unpadded(in["x"])); });
  };
  check("llama", {});
  check("windowed", {.qkv_bias = true, .output_bias = true, .window = 3});
  check("qwen2", {.qkv_bias = true});
  check("qwen3", {.query_key_norm = true, .norm_epsilon = 0.01F});
}

TEST_CASE("a decoder's parts agree with their twins for random shapes") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const auto up_to = [](int n) { return 1 + default_random().below(n); };
    const int batch = up_to(3), time = up_to(9), shared = up_to(2), heads = shared * up_to(3);
    const int head_size = 2 * up_to(20), size = up_to(12);

    const Tensor wide = variable({batch, time, heads * head_size});
    const Ids positions = random_ids(seed % 2 == 0 ? Shape{batch, time} : Shape{time}, 5000);
    check_decoder_part({"rope"}, {wide}, [&] { return rope(wide, positions, {heads}); });

    const Tensor x = variable({batch, time, size});
    const SwiGLU swiglu(size, up_to(70), {.bias = seed % 2 == 0});
    const float spread = seed % 3 == 0 ? 200 : 2;  // gates far beyond the range of exp
    check_decoder_part({"silu_gate"}, along_with(swiglu.parameters(), {x}),
                       [&] { return swiglu(spread * x); });

    const GroupedQueryAttention layer(
        size, heads,
        {.key_value_heads = shared, .head_size = head_size, .window = seed % 4, .dropout = 0.2F});
    const Placement placement = place(Ids::full({batch, time}, 0), random_mask({batch, time}));
    check_decoder_part({"rope", "tiled_attention"}, along_with(layer.parameters(), {x}), [&] {
      const Training training(seed);
      return layer(x, placement);
    });
  }
}

TEST_CASE("a decoder's parts agree with finite differences") {
  manual_seed(2);
  const UseReference twins(GENERATE(false, true));
  const Tensor x = variable({2, 3, 4});
  CHECK(check_gradients([&] { return rope(x, Ids({3, 1, 70})); }, {x}));
  const SwiGLU swiglu(4, 3);
  CHECK(check_gradients([&] { return swiglu(x); }, along_with(swiglu.parameters(), {x})));
  const GroupedQueryAttention layer(
      4, 2, {.key_value_heads = 1, .query_key_norm = true, .norm_epsilon = 0.1F});
  CHECK(
      check_gradients([&] { return layer(x, unpadded(x)); }, along_with(layer.parameters(), {x})));
}

TEST_CASE("a decoder's parts name what does not fit") {
  CHECK_THROWS_WITH(rope(ones({1, 2, 6}), Ids({0, 1}), {2}), mentions("even size"));
  CHECK_THROWS_WITH(rope(ones({1, 2, 4}), Ids({0, 1, 2})), mentions("positions [3]"));
  CHECK_THROWS_WITH(rope(ones({1, 2, 4}), Ids({0, 1}), {.base = 0}), mentions("base"));
  CHECK_THROWS_WITH(SwiGLU(4, 0), mentions("SwiGLU: hidden"));
  CHECK_THROWS_WITH(GroupedQueryAttention(8, 4, {.key_value_heads = 3}), mentions("among 3"));
  CHECK_THROWS_WITH(GroupedQueryAttention(9, 3), mentions("even head size"));
  CHECK_THROWS_WITH(GroupedQueryAttention(9, 2), mentions("does not divide"));

  const GroupedQueryAttention layer(4, 2);
  const Tensor x = ones({1, 2, 4});
  CHECK_THROWS_WITH(layer(x, unpadded(ones({1, 3, 4}))), mentions("positions [1, 3]"));
  Cache cache;
  const Placement first = unpadded(x, &cache);
  layer(x, first, &cache.layer(0));
  CHECK_THROWS_WITH(layer(x, first, &cache.layer(0)), mentions("cache holds 2"));
}

TEST_CASE("grouped-query attention is recorded and hooked under its name") {
  struct Holder : Module {
    GroupedQueryAttention attn = child("attn", GroupedQueryAttention(8, 4, {.key_value_heads = 2}));
  };
  manual_seed(3);
  const Holder model;
  const Inference inference;
  const Tensor x = randn({1, 3, 8});
  Cache cache;
  model.attn(x, unpadded(x, &cache), &cache.layer(0));
  {
    AttentionRecorder recorder(model);
    model.attn(x, unpadded(x, &cache), &cache.layer(0));
    REQUIRE(recorder.calls.size() == 1);
    CHECK(recorder.calls[0].layer == "attn");
    CHECK(agree(sum(recorder.calls[0].weights, 3), ones({1, 4, 3})));
    CHECK(recorder.calls[0].weights.size(3) == 6);
  }
  for (const char* name : {"attn.weights", "attn.heads"}) {
    Hooks hooks(model);
    hooks.replace(name, [](const Tensor& y) { return y * 0; });
    CHECK(agree(model.attn(x, unpadded(x, &cache), &cache.layer(0)), zeros(x.shape())));
  }
}

TEST_CASE("a layer's cache follows any series of appends, truncations and reorderings") {
  static_assert(!std::is_copy_constructible_v<LayerCache> && !std::is_copy_constructible_v<Cache>);
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    LayerCache cache;
    Tensor keys = zeros({2, 0, 3}), values = zeros({2, 0, 5});  // what it should hold
    for (int turn = 0; turn < 40; ++turn) {
      CAPTURE(seed, turn);
      const int action = keys.size(1) == 0 ? 0 : random.below(7);
      if (action < 3) {
        const Shape shape{keys.size(0), 1 + random.below(12), 3};
        const Tensor k = randn(shape, random), v = randn(shape.with(2, 5), random);
        if (action == 2) {
          cache.append(trainable(k), v);  // which keeps its history
        } else {
          const NoGrad no_grad;
          cache.append(k, v);
        }
        keys = concat({keys, k}, 1);
        values = concat({values, v}, 1);
      } else if (action == 3) {
        const int length = random.below(keys.size(1) + 1);
        cache.truncate(length);
        keys = narrow(keys, 1, 0, length);
        values = narrow(values, 1, 0, length);
      } else if (action == 4) {
        const Ids rows = random_ids({1 + random.below(5)}, keys.size(0), random);
        cache.reorder(rows);
        keys = index_select(keys, 0, rows);
        values = index_select(values, 0, rows);
      } else if (action == 5) {
        cache.reserve(random.below(100));
      } else {
        LayerCache copy = cache.clone();
        cache.truncate(0);
        cache.append(zeros(keys.shape()), zeros(values.shape()));
        cache = std::move(copy);
      }
      REQUIRE(cache.length() == keys.size(1));
      REQUIRE(cache.capacity() >= cache.length());
      REQUIRE(agree({cache.keys(), cache.values()}, {keys, values}, 0));
    }
  }
}

TEST_CASE("a cache appends in place, and reorders by moving its rows") {
  LayerCache cache;
  cache.reserve(50);
  cache.append(randn({3, 2, 4}), randn({3, 2, 4}));
  const auto row = [&](int i) { return detail::CacheAccess::keys(cache).buffers[i].data(); };
  const std::vector<float*> before{row(0), row(1), row(2)};
  cache.append(randn({3, 48, 4}), randn({3, 48, 4}));
  cache.reorder(Ids({2, 2, 0}));
  CHECK(cache.capacity() == 50);
  CHECK(std::vector{row(2), row(1), row(0)} == before);  // the repeat has the dropped row's buffer
}

TEST_CASE("a cache refuses what does not fit, and stays as it was") {
  Cache cache;
  const Tensor x = randn({2, 3, 4});
  unpadded(x, &cache);
  LayerCache& layer = cache.layer(0);
  layer.append(x, x);
  CHECK_THROWS_WITH(layer.append(ones({1, 1, 4}), ones({1, 1, 4})), mentions("keys [2, 3, 4]"));
  CHECK_THROWS_WITH(layer.append(x, ones({2, 2, 4})), mentions("[2, 2, 4]"));
  CHECK_THROWS_WITH(cache.truncate(4), mentions("truncate 3 positions to 4"));
  CHECK_THROWS_WITH(cache.reorder(Ids({0, 2})), mentions("no row 2 among 2"));
  CHECK_THROWS_WITH(cache.reserve(-1), mentions("-1"));
  CHECK_THROWS_WITH(cache.layer(-1), mentions("-1"));
  CHECK_THROWS_WITH(place(Ids::full({3, 1}, 0), {}, &cache), mentions("2 rows"));
  CHECK_THROWS_WITH(place(Ids::full({2, 2}, 0), causal_mask(2, 2), &cache), mentions("causal"));
  CHECK(cache.length() == 3);
  CHECK(agree(layer.keys(), x, 0));

  unpadded(x, &cache);  // a pass that fails before it reaches the layer
  CHECK_THROWS_WITH(unpadded(x, &cache), mentions("truncate()"));
  cache.truncate(3);
  CHECK(unpadded(x, &cache).past == 3);
}

TEST_CASE("positions count real tokens, through truncation and reordering") {
  Cache cache;
  const Placement first = place(Ids::full({2, 3}, 0), Mask({{0, 0, 1}, {1, 1, 1}}), &cache);
  CHECK(first.positions.values() == std::vector{0, 0, 0, 0, 1, 2});
  CHECK(place(Ids::full({2, 2}, 0), {}, &cache).positions.values() == std::vector{1, 2, 3, 4});
  cache.truncate(4);
  cache.reorder(Ids({1, 0, 0}));
  const Placement next = place(Ids::full({3, 1}, 0), {}, &cache);
  CHECK(next.positions.values() == std::vector{4, 2, 2});
  CHECK(next.past == 4);
  CHECK(select(next.visible, 0, 2).values() == std::vector<std::uint8_t>{0, 0, 1, 1, 1});
  CHECK_FALSE(place(Ids::full({2, 3}, 0), Mask::full({2, 3}, 1)).visible.defined());
}

TEST_CASE("prompts of 2 and 9 tokens in one cache each give what they give alone") {
  manual_seed(4);
  const Inference inference;
  const GroupedQueryAttention layer(8, 4, {.key_value_heads = 2});
  const Tensor brief = randn({1, 2, 8}), longer = randn({1, 9, 8}), next = randn({2, 3, 8});
  const bool on_the_left = GENERATE(true, false);
  const Tensor filler = 100 * randn({1, 7, 8});
  const Tensor prompts =
      concat({on_the_left ? concat({filler, brief}, 1) : concat({brief, filler}, 1), longer}, 0);
  const Mask real = on_the_left ? !length_mask({7, 0}, 9) : length_mask({2, 9}, 9);

  Cache cache;
  layer(prompts, place(Ids::full({2, 9}, 0), real, &cache), &cache.layer(0));
  std::vector<Tensor> steps;
  for (const Tensor& x : chunk(next, 3, 1)) {
    steps.push_back(layer(x, unpadded(x, &cache), &cache.layer(0)));
  }
  for (int row = 0; row < 2; ++row) {
    const Tensor whole = concat({row == 0 ? brief : longer, narrow(next, 0, row, 1)}, 1);
    CHECK(agree(narrow(concat(steps, 1), 0, row, 1),
                narrow(layer(whole, unpadded(whole)), 1, -3, 3)));
  }
}

TEST_CASE("gradients pass through a cache") {
  manual_seed(5);
  const GroupedQueryAttention layer(8, 2);
  const Tensor x = variable({2, 6, 8});
  const auto in_parts = [&] {
    Cache cache;
    std::vector<Tensor> parts;
    for (const Tensor& part : split(x, {3, 1, 2}, 1)) {
      parts.push_back(layer(part, unpadded(part, &cache), &cache.layer(0)));
    }
    return concat(parts, 1);
  };
  const std::vector<Tensor> inputs = along_with(layer.parameters(), {x});
  CHECK(agree(result_and_gradients(in_parts, inputs),
              result_and_gradients([&] { return layer(x, unpadded(x)); }, inputs)));
}
