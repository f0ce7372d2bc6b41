// The whole of Llama. llama_family.cpp checks its config, and reads and writes config.json.

#include "models/pretrained/llama.hpp"

#include "autograd/ops.hpp"
#include "nn/grouped_query_attention.hpp"
#include "nn/init.hpp"
#include "nn/swiglu.hpp"

namespace heed {
namespace {

// All that tells Mistral, Qwen2 and Qwen3 from Llama is here.
GroupedQueryAttention llama_attention(const LlamaConfig& c, int layer) {
  return {c.size,
          c.heads,
          {.key_value_heads = c.key_value_heads,
           .head_size = c.head_size,
           .rope_base = c.rope_base,
           .qkv_bias = c.attention_bias || c.variant == LlamaConfig::Variant::qwen2,
           .output_bias = c.attention_bias,
           .query_key_norm = c.variant == LlamaConfig::Variant::qwen3,
           .norm_epsilon = c.norm_epsilon,
           .window = layer >= c.first_window_layer ? c.window : 0,
           .dropout = c.attention_dropout}};
}

RMSNorm llama_norm(const LlamaConfig& c) { return RMSNorm(c.size, {c.norm_epsilon}); }

// Small values, so that the first predictions are nearly uniform even when they score the output.
Tensor llama_table(const LlamaConfig& c) { return normal_init({c.vocab_size, c.size}, 0.02F); }

}  // namespace

// Each half reads a normalised copy of the residual stream x, and adds its result to x. Attention
// moves information between positions, and the feed-forward block works on each position alone.
struct Llama::Block : Module {
  RMSNorm attention_norm;
  GroupedQueryAttention attention;
  RMSNorm mlp_norm;
  SwiGLU mlp;
  float drop;

  Block(const LlamaConfig& c, int layer)
      : attention_norm(child("input_layernorm", llama_norm(c))),
        attention(child("self_attn", llama_attention(c, layer))),
        mlp_norm(child("post_attention_layernorm", llama_norm(c))),
        mlp(child("mlp", SwiGLU(c.size, c.feed_forward_size))),
        drop(c.dropout) {}

  // [B, T, size] -> [B, T, size]
  Tensor operator()(Tensor x, const Placement& placement, LayerCache* cache) const {
    return call([&] {
      x = x + dropout(attention(attention_norm(x), placement, cache), drop);
      return x + dropout(mlp(mlp_norm(x)), drop);
    });
  }
};

Llama::Llama(const LlamaConfig& config)
    : config_(detail::completed(config)),
      embed_tokens_(child("model.embed_tokens",
                          Embedding(config_.vocab_size, config_.size, {llama_table(config_)}))),
      layers_(children("model.layers", config_.layers, [&](int i) { return Block(config_, i); })),
      norm_(child("model.norm", llama_norm(config_))),
      lm_head_(
          child("lm_head", Linear(config_.size, config_.vocab_size,
                                  {.bias = false,
                                   .weight = config_.tie_embeddings ? embed_tokens_.weight
                                                                    : llama_table(config_)}))) {}

Llama::~Llama() = default;
Llama::Llama(Llama&&) noexcept = default;
Llama& Llama::operator=(Llama&&) noexcept = default;

// Nothing is added to the embeddings for their positions: attention rotates its queries and keys.
Tensor Llama::features(const Ids& tokens, const Mask& real, Cache* cache) const {
  check_input(tokens, real, cache);
  return call([&] {
    Tensor x = dropout(embed_tokens_(tokens), config_.dropout);  // [B, T, size]
    const Placement placement = place(tokens, real, cache);
    for (int i = 0; i < config_.layers; ++i) {
      x = layers_[i](x, placement, cache != nullptr ? &cache->layer(i) : nullptr);
    }
    return norm_(x);
  });
}

}  // namespace heed
