#include "nn/pooling.hpp"

#include <cmath>

#include "autograd/ops.hpp"
#include "nn/init.hpp"
#include "nn/masks.hpp"

namespace heed {
namespace {

// [B, T, 1]
Mask steps_to_pool(const char* name, const Tensor& x, const Mask& visible) {
  if (x.rank() != 3 || (visible.defined() && visible.shape() != x.shape().without(2))) {
    detail::fail("{}: expected x [batch, time, size] and a mask [batch, time], got {} and {}", name,
                 x.shape(), visible.shape());
  }
  detail::check_padding_mask(name, visible, x);
  return visible.defined() ? unsqueeze(visible, 2) : Mask::full(x.shape().with(2, 1), 1);
}

}  // namespace

Tensor max_pool(const Tensor& x, const Mask& visible) {
  const Mask real = steps_to_pool("max_pool", x, visible);
  if (x.size(1) == 0) return sum(x, 1);
  return where(sum(to_tensor(real), 1) > 0, max(where(real, x, -INFINITY), 1), 0);
}

Tensor mean_pool(const Tensor& x, const Mask& visible) {
  const Mask real = steps_to_pool("mean_pool", x, visible);
  return sum(where(real, x, 0), 1) / clamp(sum(to_tensor(real), 1), 1, INFINITY);
}

AttentionPooling::AttentionPooling(int size)
    : key(child("key", Linear(size, size))),
      query(parameter("query", uniform_init({size}, 1 / std::sqrt(static_cast<float>(size))))) {}

Attended AttentionPooling::pool(const Tensor& x, const Mask& visible) const {
  if (x.rank() == 3) call([&] { detail::check_padding_mask("AttentionPooling", visible, x); });
  const Memory memory = prepare(x, detail::MaskRows::marked(visible, detail::MaskRows::sequences));
  return (*this)(expand(query, {x.size(0), query.size(0)}), memory);
}

Memory AttentionPooling::project(Memory memory) const {
  memory.keys = tanh(key(memory.keys));
  return memory;
}

Attended AttentionPooling::attend(const Tensor& queries, const Memory& memory) const {
  Tensor weights = softmax(matmul(queries, memory.keys, {.transpose_b = true}), memory.visible);
  weights = hook_point("weights", weights);
  return {matmul(weights, memory.values), weights};
}

}  // namespace heed
