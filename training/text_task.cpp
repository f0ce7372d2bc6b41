#include "training/text_task.hpp"

#include "datasets/batching.hpp"
#include "training/recipe_run.hpp"

namespace heed {

TrainingTask text_task(const LanguageModel& model, const std::string& text,
                       const std::string& valid, const ExampleTaskOptions& options) {
  std::vector<int> tokens = model.tokenizer().encode(text);
  const int count = static_cast<int>(tokens.size()), length = std::min(model.context() + 1, count);
  if (count < 2) detail::fail("text_task: a text needs two tokens or more, got {}", count);

  const std::string checksum = detail::checksum_of(text) + ", " + detail::checksum_of(valid);

  // An example is a number, from which the epoch draws a place.
  std::vector<int> windows((count - 1) / (length - 1));
  std::iota(windows.begin(), windows.end(), 0);
  const auto epoch_seed = std::make_shared<std::uint64_t>();
  const auto loss_of = [&model, tokens = std::move(tokens), count, length,
                        epoch_seed](const std::vector<int>& batch) {
    std::vector<std::vector<int>> rows;
    for (int window : batch) {
      const auto first = tokens.begin() + Random(*epoch_seed, window).below(count - length + 1);
      rows.emplace_back(first, first + length);
    }
    return model.text_loss(pad_tokens(rows));
  };

  TrainingTask task = example_task(std::move(windows), loss_of, options);
  task.identity["text"] = checksum;
  task.begin_epoch = [shuffle = task.begin_epoch, epoch_seed, seed = options.seed](int epoch) {
    shuffle(epoch);
    *epoch_seed = Random(~seed, epoch).bits();
  };
  if (!valid.empty()) {
    task.valid_loss = [&model, ids = model.tokenizer().encode(valid)] {
      return model.mean_loss(ids);
    };
  }
  return task;
}

}  // namespace heed
