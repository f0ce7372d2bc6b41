#pragma once

#include "nn/dropout.hpp"
#include "nn/layer_norm.hpp"
#include "nn/linear.hpp"
#include "nn/multi_head_attention.hpp"

namespace heed {

enum class Activation { relu, gelu };

struct TransformerLayerOptions {
  float dropout = 0;      // of each block's output, before it joins the residual stream
  bool pre_norm = false;  // x + block(norm(x)) instead of the paper's norm(x + block(x))
  Activation activation = Activation::relu;
  int head_key_size = 0;  // see MultiHeadAttentionOptions
  int head_value_size = 0;
};

namespace detail {

struct Past;  // see nn/context_only.hpp

// What encoder and decoder layers share. Parameters have the names of PyTorch's layers.
class TransformerLayer : public Module {
 protected:
  TransformerLayer(int size, int heads, int feed_forward, const TransformerLayerOptions& options);

  Tensor feed_forward(const Tensor& x) const;
  Tensor residual(const Tensor& x, const LayerNorm& norm,
                  const std::function<Tensor(const Tensor&)>& block) const;

  TransformerLayerOptions options;
  MultiHeadAttention self_attn;
  Linear linear1, linear2;
  LayerNorm norm1, norm2;
  Dropout drop;
};

}  // namespace detail

// Self-attention, then a feed-forward block, each with a residual connection and a LayerNorm.
class TransformerEncoderLayer final : public detail::TransformerLayer {
 public:
  TransformerEncoderLayer(int size, int heads, int feed_forward,
                          const TransformerLayerOptions& options = {});

  // x [B, T, size], visible [B, T], causal_mask(T, T) or [B, T, T] -> [B, T, size]
  Tensor operator()(const Tensor& x, const Mask& visible = {}) const;
  // For heed's own models: x follows the positions in `past`, and sees no later ones.
  Tensor after(const detail::Past& past, const Tensor& x) const;
};

// The keys and values of the positions that a decoder layer has seen. Empty at first.
struct KeyValueCache {
  Tensor keys = {};    // [B, positions, heads * d_k]
  Tensor values = {};  // [B, positions, heads * d_v]
};

// Each position of x [B, T, size] attends to itself and to earlier ones, those in `cache` included.
// Its keys and values are added to the cache.
Attended causal_self_attention(const Attention& attention, const Tensor& x, KeyValueCache& cache);

// Causal self-attention, attention to the source, then a feed-forward block.
class TransformerDecoderLayer final : public detail::TransformerLayer {
 public:
  TransformerDecoderLayer(int size, int heads, int feed_forward,
                          const TransformerLayerOptions& options = {});

  // Once per source: encoded [B, S, size], visible [B, S].
  Memory prepare(const Tensor& encoded, const Mask& visible = {}) const;

  // x [B, T, size] -> [B, T, size]. Padding belongs at the end, where no real token sees it.
  Tensor operator()(const Tensor& x, const Memory& source) const;
  // The same for positions that follow those in `cache`, to which they are added.
  Tensor operator()(const Tensor& x, const Memory& source, KeyValueCache& cache) const;
  // For heed's own models, whose searches keep the past in place.
  Tensor after(const detail::Past& past, const Tensor& x, const Memory& source) const;

 private:
  MultiHeadAttention cross_attn_;
  LayerNorm norm3_;
};

}  // namespace heed
