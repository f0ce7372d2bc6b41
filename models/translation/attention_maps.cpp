#include "models/translation/attention_maps.hpp"

#include <vector>

#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"

namespace heed::detail {

AttentionHeads attention_heads(const Seq2Seq& model) {
  const SpecialTokens special = model.special_tokens();
  AttentionHeads heads;
  for (const AttentionWeights& layer :
       attention_weights(model, {special.unknown, special.end}, {special.end})) {
    heads.counts.at(static_cast<int>(layer.kind)) += layer.weights.size(0);
  }
  return heads;
}

void add_attention_maps(const Seq2Seq& model, const Tokenizer& tokenizer, Translation& translation,
                        bool every_head) {
  if (translation.source_tokens.empty()) return;
  std::vector<int> source = translation.source_tokens, target = translation.tokens;
  std::vector<int> read = target;  // what the decoder reads while it writes the target
  const SpecialTokens special = tokenizer.special_tokens();
  read.insert(read.begin(), special.start);
  source.push_back(special.end);
  target.push_back(special.end);

  for (const AttentionWeights& layer : attention_weights(model, source, target)) {
    const auto queries =
        tokenizer.tokens(layer.kind == AttentionKind::source_to_source ? source : target);
    const auto keys =
        tokenizer.tokens(layer.kind == AttentionKind::target_to_target ? read : source);
    for (int head = 0; every_head && head < layer.weights.size(0); ++head) {
      translation.attention.push_back({layer.layer,
                                       head,
                                       layer.kind,
                                       {queries, keys, select(layer.weights, 0, head).to_vector(),
                                        fmt::format("{}, head {}", layer.layer, head)}});
    }
    if (layer.kind == AttentionKind::target_to_source) {
      translation.alignment = {queries, keys, mean(layer.weights, 0).to_vector()};
    }
  }
}

}  // namespace heed::detail
