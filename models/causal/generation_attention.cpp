#include "models/causal/generation_attention.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "autograd/modes.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"
#include "datasets/text/text_file.hpp"
#include "models/io/memory_limit.hpp"
#include "nn/attention.hpp"
#include "nn/cache.hpp"

namespace heed::detail {
namespace {

std::vector<std::string> labels_for(const Tokenizer& tokenizer, const std::vector<int>& tokens) {
  std::vector<std::string> labels(tokens.size());
  std::ranges::transform(tokens, labels.begin(), [&](int token) {
    return token < tokenizer.size() ? tokenizer.token(token) : fmt::format("<{}>", token);
  });
  return labels;
}

// Copies the last `rows` rows of each head's weights [heads, Q, T] into the maps, from `first_row`.
// The maps may have more columns than T: later tokens, whose weights stay 0.
void copy_attention_rows(const Tensor& weights, int rows, int first_row, AttentionLayer& layer) {
  const std::int64_t queries = weights.size(1), time = weights.size(2);
  for (int head = 0; head < weights.size(0); ++head) {
    AttentionMap& map = layer.heads[head];
    for (int row = 0; row < rows; ++row) {
      std::copy_n(weights.data() + ((head + 1) * queries - rows + row) * time, time,
                  map.weights.begin() + (first_row + row) * std::ssize(map.keys));
    }
  }
}

}  // namespace

int attention_heads(const CausalModel& model) {
  const Inference inference;
  AttentionRecorder recorder(model);
  model.features(Ids::full({1, 1}, 0));
  int heads = 0;
  for (const AttentionRecorder::Call& call : recorder.calls) heads += call.weights.size(1);
  return heads;
}

// The recorder holds every head's weights for all that the model reads in one pass. So the prompt
// is read without it, and the new tokens a few at a time.
AttentionExample generation_attention(const Generator& generator, const Generation& generation,
                                      bool every_head) {
  AttentionExample example = {normalize_text(generation.text)};
  if (generation.tokens.empty() || generation.prompt_tokens.empty()) return example;
  const CausalModel& model = generator.model();
  std::vector<int> read = generation.prompt_tokens;
  read.insert(read.end(), generation.tokens.begin(), generation.tokens.end() - 1);
  const int time = static_cast<int>(read.size());
  const int first_query = static_cast<int>(generation.prompt_tokens.size()) - 1;
  const double map_size = static_cast<double>(time - first_query) * time;
  check_memory(4 * map_size * (every_head ? attention_heads(model) : 1), "the attention maps",
               "use a shorter text");
  const AttentionMap blank = {labels_for(generator.tokenizer(), generation.tokens),
                              labels_for(generator.tokenizer(), read),
                              std::vector<float>(static_cast<std::size_t>(map_size))};

  const Inference inference;
  const Ids tokens({1, time}, read);
  Cache cache;
  // A model that leaves the cache empty reads from the start each time.
  const auto read_up_to = [&](int end) {
    model.features(narrow(tokens, 1, cache.length(), end - cache.length()), {}, &cache);
  };
  for (int end = 0; end < first_query;) read_up_to(end = std::min(end + 512, first_query));

  for (int first = first_query; first < time; first += 32) {
    const int rows = std::min(32, time - first);
    AttentionRecorder recorder(model);
    read_up_to(first + rows);
    std::vector<AttentionRecorder::Call>& calls = recorder.calls;
    if (!every_head && !calls.empty()) calls.erase(calls.begin(), calls.end() - 1);
    example.layers.resize(calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Tensor heads = squeeze(calls[i].weights, 0);
      const Tensor weights = every_head ? heads : unsqueeze(mean(heads, 0), 0);
      AttentionLayer& layer = example.layers[i];
      layer.name = calls[i].layer;
      for (int head = static_cast<int>(layer.heads.size()); head < weights.size(0); ++head) {
        layer.heads.push_back(blank);
        if (every_head) layer.heads.back().title = fmt::format("{}, head {}", layer.name, head);
      }
      copy_attention_rows(weights, rows, first - first_query, layer);
    }
  }
  return example;
}

}  // namespace heed::detail
