#include "models/decoding/forced.hpp"

#include <algorithm>

#include "autograd/kernels/parallel.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/ops/rearrange.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "models/cached_decoder.hpp"
#include "models/decoding/frontier.hpp"

namespace heed {
namespace {

bool reads_source(const AttentionRecorder::Call& call, const DecoderState& state) {
  return std::any_of(state.memories.begin(), state.memories.end(), [&](const Memory& memory) {
    return memory.keys.defined() && memory.keys.data() == call.keys.data();
  });
}

// Copies the last query of `call` [1, heads, Q, T] to row `position` of each head of `table`.
// A decoder without a cache asks all its queries again at every step, hence the last.
void copy_attention_row(const AttentionRecorder::Call& call, int position, Tensor& table) {
  const int heads = call.weights.size(1), keys = call.weights.size(3);
  if (call.weights.size(0) != 1 || heads != table.size(0) || keys > table.size(2)) {
    detail::fail(
        "attention_weights: \"{}\" gave weights {}, which do not fit in {}; to count as reading "
        "the "
        "source, it must be given the keys of one of DecoderState::memories",
        call.layer, call.weights.shape(), table.shape());
  }
  const Tensor row = select(call.weights, 2, -1);  // [1, heads, T]
  float* out = table.mutable_data();
  for (int head = 0; head < heads; ++head) {
    std::copy_n(row.data() + head * keys, keys,
                out + (head * table.size(1) + position) * table.size(2));
  }
}

}  // namespace

std::vector<double> score_targets(const Seq2Seq& model, const Ids& source, const Ids& target) {
  detail::check_source_and_target("score_targets", source, target);
  const int batch = target.size(0);
  std::vector<double> scores(batch);
  if (batch == 0) return scores;

  const Inference inference;
  DecoderState state = detail::start_with_cache(model, source);
  Ids previous = Ids::full({batch}, model.special_tokens().start);
  for (int t = 0; t < target.size(1); ++t) {
    const Tensor logits = detail::next_logits(model, previous, state);
    const int vocab = logits.size(1);
    const Ids tokens = select(target, 1, t);
    detail::parallel_for(batch, 4 * std::int64_t{vocab}, [&](int begin, int end) {
      for (int b = begin; b < end; ++b) {
        if (tokens[b] == pad_token) continue;
        if (tokens[b] < 0 || tokens[b] >= vocab) {
          detail::fail("score_targets: id {} is not among {} tokens", tokens[b], vocab);
        }
        const std::span<const float> row = logits.values().subspan(b * vocab, vocab);
        scores[b] += row[tokens[b]] - detail::log_normaliser(row);
      }
    });
    previous = tokens;
  }
  return scores;
}

std::vector<AttentionWeights> attention_weights(const Seq2Seq& model,
                                                const std::vector<int>& source,
                                                const std::vector<int>& target) {
  const Inference inference;
  AttentionRecorder recorder(model);
  DecoderState state = model.start(unsqueeze(Ids(source), 0));

  std::vector<AttentionWeights> layers;
  layers.reserve(recorder.calls.size());
  for (const AttentionRecorder::Call& call : recorder.calls) {
    layers.push_back({call.layer, AttentionKind::source_to_source, squeeze(call.weights, 0)});
  }

  const int length = static_cast<int>(target.size());
  for (int t = 0; t < length; ++t) {
    recorder.calls.clear();
    detail::next_logits(
        model, Ids::full({1}, t == 0 ? model.special_tokens().start : target[t - 1]), state);

    // A layer that is called twice in a step gets two tables.
    std::vector<bool> filled(layers.size());
    for (const AttentionRecorder::Call& call : recorder.calls) {
      const bool crosses = reads_source(call, state);
      const auto kind = crosses ? AttentionKind::target_to_source : AttentionKind::target_to_target;
      std::size_t i = 0;
      while (i < layers.size() &&
             (filled[i] || layers[i].layer != call.layer || layers[i].kind != kind)) {
        ++i;
      }
      if (i == layers.size()) {
        const int keys = crosses ? call.weights.size(3) : length;
        layers.push_back({call.layer, kind, zeros({call.weights.size(1), length, keys})});
        filled.push_back(false);
      }
      copy_attention_row(call, t, layers[i].weights);
      filled[i] = true;
    }
  }
  return layers;
}

}  // namespace heed
