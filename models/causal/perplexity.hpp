#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"
#include "models/causal/causal_model.hpp"

namespace heed {

// How well a model predicts a text.
struct TextScore {
  double total_loss = 0;    // in nats
  std::int64_t tokens = 0;  // those that were scored
  std::int64_t bytes = 0;   // of those tokens

  double loss() const;  // for each token
  double perplexity() const;
  double bits_per_byte() const;  // unlike the others, it is comparable across tokenizers
};

// Cuts the text's tokens into consecutive windows of `context` tokens, by default the model's, and
// scores every token but a window's first. Special tokens' texts stay text.
TextScore score_text(const CausalModel& model, const Tokenizer& tokenizer, std::string_view text,
                     int context = 0);

namespace detail {
// The same for any model, given the summed loss of windows [B, T].
TextScore score_windows(const std::vector<int>& tokens, const Tokenizer& tokenizer, int context,
                        int model_context, const std::function<Loss(const Ids&)>& loss_of);
}  // namespace detail

}  // namespace heed
