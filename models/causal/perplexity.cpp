#include "models/causal/perplexity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "autograd/modes.hpp"
#include "datasets/metrics/perplexity.hpp"

namespace heed {

double TextScore::loss() const { return total_loss / static_cast<double>(tokens); }

double TextScore::perplexity() const {
  return heed::perplexity(total_loss, static_cast<double>(tokens));
}

double TextScore::bits_per_byte() const {
  return total_loss / std::numbers::ln2 / static_cast<double>(bytes);
}

TextScore score_text(const CausalModel& model, const Tokenizer& tokenizer, std::string_view text,
                     int context) {
  return detail::score_windows(tokenizer.encode_plain(text), tokenizer, context, model.context(),
                               [&](const Ids& windows) { return model.loss(windows); });
}

TextScore detail::score_windows(const std::vector<int>& tokens, const Tokenizer& tokenizer,
                                int context, int model_context,
                                const std::function<Loss(const Ids&)>& loss_of) {
  if (context == 0) context = model_context;
  if (context < 2 || context > model_context) {
    fail("a window must have from 2 tokens to the model's context of {}, got {}", model_context,
         context);
  }
  if (tokens.size() < 2) fail("a text needs two tokens to be scored, and has {}", tokens.size());

  constexpr int batch_tokens = 2048;  // short windows are scored together, for speed
  const Inference inference;
  TextScore score;
  for (auto first = tokens.begin(); tokens.end() - first >= 2;) {
    const std::int64_t left = tokens.end() - first;
    const int length = static_cast<int>(std::min<std::int64_t>(context, left));
    const int rows =
        static_cast<int>(std::clamp<std::int64_t>(batch_tokens / length, 1, left / length));
    const Ids windows({rows, length}, std::vector<int>(first, first + rows * length));
    const Loss loss = loss_of(windows);
    score.total_loss += loss.sum.item();
    score.tokens += loss.count;
    for (int i = 0; i < windows.numel(); ++i) {
      if (i % length > 0) score.bytes += std::ssize(tokenizer.bytes_of(windows[i]));
    }
    first += windows.numel();
  }
  if (std::isnan(score.total_loss)) fail("the model's loss is NaN: check its weights");
  return score;
}

}  // namespace heed
