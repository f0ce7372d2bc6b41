#include "datasets/batching.hpp"

#include <algorithm>
#include <numeric>

namespace heed {

std::vector<TokenPair> encode_pairs(const Tokenizer& tokenizer,
                                    const std::vector<TextPair>& pairs) {
  std::vector<TokenPair> encoded;
  encoded.reserve(pairs.size());
  for (const TextPair& pair : pairs) {
    encoded.push_back({tokenizer.encode(pair.source), tokenizer.encode(pair.target)});
  }
  return encoded;
}

Ids pad_blocks(const std::vector<std::vector<std::vector<int>>>& blocks) {
  int rows = 1, time = 1;
  for (const auto& block : blocks) {
    rows = std::max(rows, static_cast<int>(block.size()));
    for (const auto& row : block) time = std::max(time, static_cast<int>(row.size()));
  }
  Ids ids = Ids::full({static_cast<int>(blocks.size()), rows, time}, pad_token);
  for (int b = 0; b < std::ssize(blocks); ++b) {
    for (int r = 0; r < std::ssize(blocks[b]); ++r) {
      std::ranges::copy(blocks[b][r], &ids[(b * rows + r) * time]);
    }
  }
  return ids;
}

Ids pad_tokens(const std::vector<std::vector<int>>& rows) {
  return rows.empty() ? Ids::full({0, 1}, pad_token) : select(pad_blocks({rows}), 0, 0);
}

Ids pad_with_end(const std::vector<std::vector<int>>& sequences, int end) {
  std::vector<std::vector<int>> ended = sequences;
  for (std::vector<int>& sequence : ended) sequence.push_back(end);
  return pad_tokens(ended);
}

Batch make_batch(const std::vector<TokenPair>& pairs, const std::vector<int>& indices, int end) {
  std::vector<std::vector<int>> sources, targets;
  for (int index : indices) {
    if (index < 0 || index >= static_cast<int>(pairs.size())) {
      detail::fail("make_batch: index {} is outside the {} pairs", index, pairs.size());
    }
    sources.push_back(pairs[index].source);
    targets.push_back(pairs[index].target);
  }
  return {pad_with_end(sources, end), pad_with_end(targets, end)};
}

std::vector<std::vector<int>> plan_batches(const std::vector<TokenPair>& pairs, int max_tokens,
                                           Random& random) {
  if (max_tokens < 1) detail::fail("plan_batches: max_tokens must be positive, got {}", max_tokens);
  // Sort by the longer side, then by how the sides differ. That difference rises for one length and
  // falls for the next, so a batch that spans two lengths still holds pairs of a like shape.
  std::vector<std::pair<int, int>> keys;
  for (const TokenPair& pair : pairs) {
    int source = static_cast<int>(pair.source.size()),
        target = static_cast<int>(pair.target.size());
    int longer = std::max(source, target) + 1;
    keys.emplace_back(longer, longer % 2 == 0 ? source - target : target - source);
  }
  std::vector<int> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });

  // The cuts depend only on the sorted lengths, which are the same for every seed.
  std::vector<std::vector<int>> batches;
  for (int index : order) {
    int rows = max_tokens / keys[index].first;
    if (batches.empty() || static_cast<int>(batches.back().size()) >= rows) batches.emplace_back();
    batches.back().push_back(index);
  }
  random.shuffle(batches);
  return batches;
}

}  // namespace heed
