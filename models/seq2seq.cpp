#include "models/seq2seq.hpp"

#include "autograd/ops.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

namespace heed {

namespace {

// Runs the decoder one step at a time. Each hypothesis is fed the true previous token with the
// chance `teacher_forcing`, and otherwise its own best guess (Bengio et al., 2015).
Tensor unrolled_logits(const Seq2Seq& model, const Ids& source, const Ids& target,
                       float teacher_forcing) {
  const Ids truth = shift_right(target, model.special_tokens().start);
  DecoderState state = model.start(source);
  std::vector<Tensor> logits;
  for (; state.position < target.size(1); ++state.position) {
    Ids previous = select(truth, 1, state.position);
    if (teacher_forcing < 1 && state.position > 0) {
      const Ids guess = argmax(logits.back());
      for (int row = 0; row < previous.numel(); ++row) {
        if (training_random()->uniform() >= teacher_forcing) previous[row] = guess[row];
      }
    }
    logits.push_back(model.step(previous, state));
  }
  return stack_along(logits, 1);
}

}  // namespace

Ids drop_words(const Ids& tokens, float probability, const SpecialTokens& special) {
  Ids kept = tokens;
  if (detail::dropout_probability(probability) == 0 || training_random() == nullptr) return kept;
  for (int i = 0; i < kept.numel(); ++i) {
    const bool is_text = kept[i] != pad_token && kept[i] != special.start &&
                         kept[i] != special.end && kept[i] != special.unknown;
    if (is_text && training_random()->uniform() < probability) kept[i] = special.unknown;
  }
  return kept;
}

void detail::check_source_and_target(const char* name, const Ids& source, const Ids& target) {
  if (source.rank() != 2 || target.rank() != 2 || source.size(0) != target.size(0)) {
    fail("{}: expected a source and a target [batch, time], got {} and {}", name, source.shape(),
         target.shape());
  }
}

Ids shift_right(const Ids& target, int start) {
  if (target.rank() != 2) {
    detail::fail("shift_right: expected ids [batch, time], got {}", target.shape());
  }
  Ids shifted = target;
  for (int i = 0; i < target.numel(); ++i) {
    shifted[i] = i % target.size(1) == 0 ? start : target[i - 1];
  }
  return shifted;
}

Tensor Seq2Seq::logits(const Ids& source, const Ids& target) const {
  return unrolled_logits(*this, source, target, 1);
}

Loss Seq2Seq::forced_loss(const Ids& source, const Ids& target,
                          const CrossEntropyOptions& options) const {
  return cross_entropy(logits(source, target), target, options);
}

Loss Seq2Seq::loss(const Ids& source, const Ids& target, const Seq2SeqLossOptions& options) const {
  detail::check_source_and_target("loss", source, target);
  if (!(options.teacher_forcing >= 0 && options.teacher_forcing <= 1)) {
    detail::fail("loss: teacher_forcing must be from 0 to 1, got {}", options.teacher_forcing);
  }
  const CrossEntropyOptions scoring{.ignore = pad_token, .smoothing = options.smoothing};
  const Ids read = drop_words(source, options.word_dropout, special_tokens());
  if (options.teacher_forcing == 1 || training_random() == nullptr) {
    return forced_loss(read, target, scoring);
  }
  return cross_entropy(unrolled_logits(*this, read, target, options.teacher_forcing), target,
                       scoring);
}

}  // namespace heed
