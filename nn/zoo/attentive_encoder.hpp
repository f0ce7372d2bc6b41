#pragma once

#include "nn/pooling.hpp"
#include "nn/recurrent.hpp"

namespace heed {

// One level of a hierarchical attention network (Yang et al., 2016): a bidirectional GRU, then
// attention pooling. It turns characters into a word, words into a sentence, or sentences into a
// document, and its output can be the next level's input.
class AttentiveEncoder : public Module {
 public:
  AttentiveEncoder(int inputs, int hidden);

  // x [B, T, inputs], visible [B, T] -> context [B, 2 * hidden], weights [B, T]
  Attended operator()(const Tensor& x, const Mask& visible = {}) const;

  GRU gru;
  AttentionPooling attention;
};

}  // namespace heed
