#include "nn/grouped_query_attention.hpp"

#include <cmath>

#include "autograd/ops.hpp"
#include "nn/rope.hpp"
#include "nn/tiled_attention.hpp"

namespace heed {

using detail::fail;

namespace {

GroupedQueryAttentionOptions checked_groups(int size, int heads,
                                            GroupedQueryAttentionOptions options) {
  constexpr const char* name = "GroupedQueryAttention";
  detail::positive(size, name, "size");
  detail::positive(heads, name, "heads");
  if (options.key_value_heads == 0) options.key_value_heads = heads;
  if (heads % detail::positive(options.key_value_heads, name, "key_value_heads") != 0) {
    fail("{}: {} heads do not divide among {} key/value heads", name, heads,
         options.key_value_heads);
  }
  if (options.head_size == 0) {
    if (size % heads != 0) fail("{}: size {} does not divide into {} heads", name, size, heads);
    options.head_size = size / heads;
  }
  detail::positive(options.head_size, name, "head_size");
  if (!(options.rope_base >= 0) || std::isinf(options.rope_base)) {
    fail("{}: rope_base must be finite and not negative, got {}", name, options.rope_base);
  }
  if (options.rope_base > 0 && options.head_size % 2 != 0) {
    fail("{}: rotary positions need an even head size, got {}", name, options.head_size);
  }
  if (options.window < 0) fail("{}: window must not be negative, got {}", name, options.window);
  detail::dropout_probability(options.dropout);
  return options;
}

Linear projection_to_heads(int size, int heads, const GroupedQueryAttentionOptions& options) {
  return {size, Shape{heads, options.head_size}.numel(), {.bias = options.qkv_bias}};
}

}  // namespace

GroupedQueryAttention::GroupedQueryAttention(int size, int heads,
                                             const GroupedQueryAttentionOptions& options)
    : heads_(heads),
      options_(checked_groups(size, heads, options)),
      q_proj(child("q_proj", projection_to_heads(size, heads, options_))),
      k_proj(child("k_proj", projection_to_heads(size, options_.key_value_heads, options_))),
      v_proj(child("v_proj", projection_to_heads(size, options_.key_value_heads, options_))),
      o_proj(child("o_proj", Linear(heads * options_.head_size, size, {options.output_bias}))) {
  add_hook_point("weights");  // tiled_attention() passes through both
  add_hook_point("heads");
  if (options.query_key_norm) {
    q_norm = child("q_norm", RMSNorm(options_.head_size, {options.norm_epsilon}));
    k_norm = child("k_norm", RMSNorm(options_.head_size, {options.norm_epsilon}));
  }
}

Tensor GroupedQueryAttention::operator()(const Tensor& x, const Placement& placement,
                                         LayerCache* cache) const {
  return call([&] {
    if (x.rank() != 3 || placement.positions.shape() != x.shape().without(2)) {
      fail("GroupedQueryAttention: expected an input [batch, time, size] for positions {}, got {}",
           placement.positions.shape(), x.shape());
    }
    if (const int held = cache != nullptr ? cache->length() : 0; held != placement.past) {
      fail("GroupedQueryAttention: the tokens follow {} positions, but the layer's cache holds {}",
           placement.past, held);
    }

    // Queries or keys [B, T, heads * d], with each head normalised and then rotated.
    const auto positioned = [&](Tensor y, int heads, const std::optional<RMSNorm>& norm) {
      if (norm) {
        y = reshape((*norm)(reshape(y, {y.size(0), y.size(1), heads, options_.head_size})),
                    y.shape());
      }
      return options_.rope_base > 0 ? rope(y, placement.positions, {heads, options_.rope_base}) : y;
    };
    const Tensor queries = positioned(q_proj(x), heads_, q_norm);
    const Tensor keys = positioned(k_proj(x), options_.key_value_heads, k_norm);
    const Tensor values = v_proj(x);

    const TiledAttentionOptions tiling{.heads = heads_,
                                       .key_value_heads = options_.key_value_heads,
                                       .causal = true,
                                       .window = options_.window,
                                       .visible = placement.visible,
                                       .dropout = options_.dropout};
    if (cache == nullptr) return o_proj(tiled_attention(queries, keys, values, tiling));
    cache->append(keys, values);
    return o_proj(tiled_attention(queries, *cache, tiling));
  });
}

}  // namespace heed
