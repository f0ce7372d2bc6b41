#pragma once

#include <string>

#include "models/decoding/search.hpp"

// Forced decoding: the model is led through a given target, to see what it makes of it.

namespace heed {

// ln p(target | source) for each row of `source` [B, S] and `target` [B, T], end token included.
std::vector<double> score_targets(const Seq2Seq& model, const Ids& source, const Ids& target);

// Who looks at whom.
enum class AttentionKind { source_to_source, target_to_target, target_to_source };

struct AttentionWeights {
  std::string layer = {};  // its name within the model
  AttentionKind kind = AttentionKind::target_to_source;
  // [heads, queries, keys]. Target query t is the step that writes target[t], and target key t is
  // what that step reads: start_token, then target[0], and so on. Later keys have weight 0.
  Tensor weights = {};
};

// The weights of every Attention in `model`, in the order of their first use, as it writes one
// `target` for one `source`. Both end with end_token and have no padding.
std::vector<AttentionWeights> attention_weights(const Seq2Seq& model,
                                                const std::vector<int>& source,
                                                const std::vector<int>& target);

}  // namespace heed
