#pragma once

#include <array>

#include "models/translation/translate.hpp"

// The labelled attention maps of a translation, and what they cost before they are made.

namespace heed::detail {

// A model's attention heads over all its layers, indexed by AttentionKind.
struct AttentionHeads {
  // The weights in all their maps. Both lengths include the end token.
  double weights(double source, double target) const {
    return counts[0] * source * source + counts[1] * target * target + counts[2] * target * source;
  }

  std::array<int, 3> counts = {};
};

// Found by running the model on one token.
AttentionHeads attention_heads(const Seq2Seq& model);

// Fills in `alignment` and, with `every_head`, `attention`, from the translation's tokens. A blank
// line has neither.
void add_attention_maps(const Seq2Seq& model, const Tokenizer& tokenizer, Translation& translation,
                        bool every_head = true);

}  // namespace heed::detail
