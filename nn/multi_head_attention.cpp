#include "nn/multi_head_attention.hpp"

#include <cmath>

#include "autograd/ops.hpp"
#include "nn/context_only.hpp"
#include "nn/dot_attention.hpp"
#include "nn/init.hpp"

namespace heed {

MultiHeadAttention::MultiHeadAttention(int size, int heads,
                                       const MultiHeadAttentionOptions& options)
    : heads_(detail::positive(heads, "MultiHeadAttention", "heads")), options_(options) {
  const auto fill_in = [](int& value, int usual, const char* what) {
    value = detail::positive(value != 0 ? value : usual, "MultiHeadAttention", what);
  };
  detail::positive(size, "MultiHeadAttention", "size");
  if (size % heads != 0 && (options.head_key_size == 0 || options.head_value_size == 0)) {
    detail::fail("MultiHeadAttention: size {} does not divide into {} heads", size, heads);
  }
  fill_in(options_.key_size, size, "key_size");
  fill_in(options_.value_size, size, "value_size");
  fill_in(options_.head_key_size, size / heads, "head_key_size");
  fill_in(options_.head_value_size, size / heads, "head_value_size");
  detail::dropout_probability(options.dropout);
  add_hook_point("heads");  // dot_attention() passes through it

  const int keys = Shape{heads, options_.head_key_size}.numel(),
            values = Shape{heads, options_.head_value_size}.numel();
  if (options_.key_size == size && options_.value_size == size) {
    in_weights_ = {parameter("in_proj_weight", xavier_init({2 * keys + values, size}))};
  } else {
    in_weights_ = {parameter("q_proj_weight", xavier_init({keys, size})),
                   parameter("k_proj_weight", xavier_init({keys, options_.key_size})),
                   parameter("v_proj_weight", xavier_init({values, options_.value_size}))};
  }
  if (options.bias) in_bias_ = parameter("in_proj_bias", zeros({2 * keys + values}));
  out_weight_ = parameter("out_proj.weight", xavier_init({size, values}));
  if (options.bias) out_bias_ = parameter("out_proj.bias", zeros({size}));
}

// [B, T, size] -> [B, T, heads * d], all the heads' projections side by side.
//
// The stacked weight and bias have the queries' rows, then the keys', then the values':
//
//   [ heads * d_k | heads * d_k | heads * d_v ]
//
// The roles are numbered 0, 1 and 2, and only the last has another size, so a role's rows start at
// role * heads * d_k.
Tensor MultiHeadAttention::project_as(Role role, const Tensor& x) const {
  const int first = role * heads_ * options_.head_key_size;
  const int count =
      heads_ * (role == value_role ? options_.head_value_size : options_.head_key_size);
  if (in_weights_.size() == 1) {
    return detail::linear_part(x, in_weights_[0], in_bias_, first, count);
  }
  return linear(x, in_weights_[role], options_.bias ? narrow(in_bias_, 0, first, count) : Tensor());
}

Memory MultiHeadAttention::project(Memory memory) const {
  return {project_as(key_role, memory.keys), project_as(value_role, memory.values),
          std::move(memory.visible)};
}

Attended MultiHeadAttention::attend(const Tensor& queries, const Memory& memory) const {
  const float scale = 1 / std::sqrt(static_cast<float>(options_.head_key_size));
  auto [context, weights] =
      dot_attention(project_as(query_role, queries), memory, {heads_, scale, options_.dropout});
  return {linear(context, out_weight_, out_bias_), weights};
}

Tensor MultiHeadAttention::attend_in_tiles(const Tensor& queries,
                                           const detail::TiledKeys& keys) const {
  const Tensor context =
      keys.attend(project_as(query_role, queries), {.heads = heads_, .dropout = options_.dropout});
  return linear(context, out_weight_, out_bias_);
}

}  // namespace heed
