// The whole of GPT-2. gpt2_family.cpp checks its config, and reads and writes config.json.

#include "models/pretrained/gpt2.hpp"

#include <cmath>

#include "autograd/ops.hpp"
#include "nn/init.hpp"
#include "nn/tiled_attention.hpp"

namespace heed {
namespace {

constexpr float gpt2_deviation = 0.02F;  // of the starting weights

Tensor gpt2_table(int rows, const Gpt2Config& c) {
  return normal_init({rows, c.size}, gpt2_deviation);
}

Linear gpt2_linear(int inputs, int outputs, float deviation = gpt2_deviation) {
  Linear layer(inputs, outputs, {.weight = normal_init({outputs, inputs}, deviation)});
  layer.bias.copy_from(zeros({outputs}));
  return layer;
}

// The residual stream sums the outputs of 2 * layers of these. They start smaller by the root of
// that number, so that the sum's variance does not grow with the depth.
Linear into_residual(int inputs, const Gpt2Config& c) {
  return gpt2_linear(inputs, c.size, gpt2_deviation / std::sqrt(2.0F * c.layers));
}

LayerNorm gpt2_norm(const Gpt2Config& c) { return LayerNorm(c.size, {c.norm_epsilon}); }

}  // namespace

namespace detail {

struct Gpt2Attention : Module {
  Linear c_attn, c_proj;
  int heads;
  float drop;

  explicit Gpt2Attention(const Gpt2Config& c)
      : c_attn(child("c_attn", gpt2_linear(c.size, 3 * c.size))),
        c_proj(child("c_proj", into_residual(c.size, c))),
        heads(c.heads),
        drop(c.attention_dropout) {
    add_hook_point("weights");  // tiled_attention() passes through both
    add_hook_point("heads");
  }

  Tensor operator()(const Tensor& x, const Placement& placement, LayerCache* cache) const {
    return call([&] {
      const std::vector<Tensor> parts = chunk(c_attn(x), 3, -1);  // each [B, T, size]
      const Tensor &queries = parts[0], &keys = parts[1], &values = parts[2];
      const TiledAttentionOptions options{
          .heads = heads, .causal = true, .visible = placement.visible, .dropout = drop};
      if (cache == nullptr) return c_proj(tiled_attention(queries, keys, values, options));
      cache->append(keys, values);
      return c_proj(tiled_attention(queries, *cache, options));
    });
  }
};

struct Gpt2Mlp : Module {
  Linear c_fc, c_proj;

  explicit Gpt2Mlp(const Gpt2Config& c)
      : c_fc(child("c_fc", gpt2_linear(c.size, c.feed_forward_size))),
        c_proj(child("c_proj", into_residual(c.feed_forward_size, c))) {}

  Tensor operator()(const Tensor& x) const {
    return call([&] { return c_proj(gelu_tanh(c_fc(x))); });
  }
};

}  // namespace detail

// Each half reads a normalised copy of the residual stream x, and adds its result to x. Attention
// moves information between positions, and the feed-forward block works on each position alone.
struct Gpt2::Block : Module {
  LayerNorm ln_1;
  detail::Gpt2Attention attn;
  LayerNorm ln_2;
  detail::Gpt2Mlp mlp;
  float drop;

  explicit Block(const Gpt2Config& c)
      : ln_1(child("ln_1", gpt2_norm(c))),
        attn(child("attn", detail::Gpt2Attention(c))),
        ln_2(child("ln_2", gpt2_norm(c))),
        mlp(child("mlp", detail::Gpt2Mlp(c))),
        drop(c.dropout) {}

  // [B, T, size] -> [B, T, size]
  Tensor operator()(Tensor x, const Placement& placement, LayerCache* cache) const {
    return call([&] {
      x = x + dropout(attn(ln_1(x), placement, cache), drop);
      return x + dropout(mlp(ln_2(x)), drop);
    });
  }
};

Gpt2::Gpt2(const Gpt2Config& config)
    : config_(detail::completed(config)),
      wte_(child("transformer.wte", Embedding(config.vocab_size, config.size,
                                              {gpt2_table(config.vocab_size, config)}))),
      wpe_(child("transformer.wpe",
                 Embedding(config.context, config.size, {gpt2_table(config.context, config)}))),
      blocks_(children("transformer.h", config.layers, [&] { return Block(config_); })),
      ln_f_(child("transformer.ln_f", gpt2_norm(config))),
      lm_head_(child("lm_head", Linear(config.size, config.vocab_size,
                                       {.bias = false,
                                        .weight = config.tie_embeddings
                                                      ? wte_.weight
                                                      : gpt2_table(config.vocab_size, config)}))) {}

Gpt2::~Gpt2() = default;
Gpt2::Gpt2(Gpt2&&) noexcept = default;
Gpt2& Gpt2::operator=(Gpt2&&) noexcept = default;

Tensor Gpt2::features(const Ids& tokens, const Mask& real, Cache* cache) const {
  check_input(tokens, real, cache);
  return call([&] {
    Tensor x = wte_(tokens);  // [B, T, size]
    const Placement placement = place(tokens, real, cache);
    x = dropout(x + wpe_(placement.positions), config_.embedding_dropout);
    for (int i = 0; i < config_.layers; ++i) {
      x = blocks_[i](x, placement, cache != nullptr ? &cache->layer(i) : nullptr);
    }
    return ln_f_(x);
  });
}

}  // namespace heed
