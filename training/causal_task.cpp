#include "training/causal_task.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "training/divergence.hpp"
#include "training/example_task.hpp"
#include "training/recipe_run.hpp"
#include "training/stop_point.hpp"

namespace heed {
namespace {

std::string checksum_of_tokens(const std::vector<int>& tokens) {
  const std::string_view bytes(reinterpret_cast<const char*>(tokens.data()),
                               tokens.size() * sizeof(int));
  return fmt::format("{} tokens with {}", tokens.size(), detail::checksum_of(bytes));
}

}  // namespace

TrainingTask causal_task(const CausalModel& model, const Tokenizer& tokenizer,
                         std::string_view text, std::string_view valid,
                         const CausalTaskOptions& options) {
  return detail::causal_task_of_tokens(model, tokenizer, tokenizer.encode_plain(text),
                                       tokenizer.encode_plain(valid), options);
}

TrainingTask detail::causal_task_of_tokens(const CausalModel& model, const Tokenizer& tokenizer,
                                           std::vector<int> tokens, std::vector<int> valid,
                                           const CausalTaskOptions& options) {
  positive(options.batch_tokens, "causal_task", "batch_tokens");
  const int context = options.context == 0 ? model.context() : options.context;
  if (context < 2 || context > model.context()) {
    fail("causal_task: a window must have from 2 tokens to the model's context of {}, got {}",
         model.context(), context);
  }
  if (tokens.size() < 2 || valid.size() == 1) {
    fail("causal_task: the {} text needs two tokens or more, and has {}",
         tokens.size() < 2 ? "training" : "validation", std::min<std::size_t>(tokens.size(), 1));
  }

  // Window i reads `length` tokens from i · length - offset, and predicts the one after each. With
  // one spare window, and those at the ends moved inwards, every offset covers the whole text.
  const int targets = static_cast<int>(tokens.size()) - 1, length = std::min(context, targets);
  std::vector<int> windows(targets == length ? 1 : (targets - 1) / length + 2);
  std::iota(windows.begin(), windows.end(), 0);
  const auto offset = std::make_shared<int>(0);
  const std::string checksum = checksum_of_tokens(tokens);
  auto loss_of = [&model, text = std::make_shared<const std::vector<int>>(std::move(tokens)),
                  targets, length, offset](const std::vector<int>& batch) {
    std::vector<int> rows;
    for (const int window : batch) {
      const auto first = text->begin() + std::clamp(window * length - *offset, 0, targets - length);
      rows.insert(rows.end(), first, first + length + 1);
    }
    return model.loss(Ids({static_cast<int>(batch.size()), length + 1}, std::move(rows)));
  };

  TrainingTask task = example_task(std::move(windows), std::move(loss_of),
                                   {std::max(options.batch_tokens / length, 1), options.seed});
  task.begin_epoch = [shuffle = task.begin_epoch, offset, length, seed = options.seed](int epoch) {
    shuffle(epoch);
    *offset = Random(seed, -static_cast<std::uint64_t>(epoch)).below(length);  // no step's stream
  };
  task.identity["text"] = checksum;
  task.identity["text for validation"] = checksum_of_tokens(valid);
  task.identity["window"] = std::to_string(context);
  if (!valid.empty()) {
    task.valid_loss = [&model, tokenizer, held = std::move(valid), context] {
      return score_tokens(model, tokenizer, held, context).loss();
    };
  }
  return task;
}

TextScore detail::score_tokens(const CausalModel& model, const Tokenizer& tokenizer,
                               const std::vector<int>& tokens, int context) {
  return score_windows(tokens, tokenizer, context, model.context(), [&](const Ids& windows) {
    stop_point();
    Loss loss = model.loss(windows);
    if (std::isnan(loss.sum.item())) throw Diverged("train: the validation loss is NaN");
    return loss;
  });
}

}  // namespace heed
