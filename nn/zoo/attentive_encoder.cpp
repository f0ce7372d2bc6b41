#include "nn/zoo/attentive_encoder.hpp"

namespace heed {

AttentiveEncoder::AttentiveEncoder(int inputs, int hidden)
    : gru(child("gru", GRU(inputs, hidden, {.bidirectional = true}))),
      attention(child("attention", AttentionPooling(2 * hidden))) {}

Attended AttentiveEncoder::operator()(const Tensor& x, const Mask& visible) const {
  return call([&] { return attention.pool(gru(x, visible).outputs, visible); });
}

}  // namespace heed
