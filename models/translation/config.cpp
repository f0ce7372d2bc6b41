#include "models/translation/config.hpp"

#include <cstdint>

#include "models/io/memory_limit.hpp"
#include "models/pretrained/families.hpp"
#include "models/translation/parameter_count.hpp"
#include "models/translation/pre_attention.hpp"
#include "models/translation/rnn.hpp"
#include "models/translation/rnn_attention.hpp"
#include "models/translation/transformer.hpp"
#include "nn/additive_attention.hpp"
#include "nn/dot_attention.hpp"

namespace heed {

namespace {

using detail::fail;

void check_model_sizes(const TranslatorConfig& c) {
  const std::int64_t parameters = detail::parameter_count(c);  // which checks each size's range
  if (c.architecture != Architecture::transformer && detail::family_of(c.architecture) == nullptr &&
      c.hidden_size % 2 != 0) {
    fail("hidden_size must be even, as each direction of the encoder has half; got {}",
         c.hidden_size);
  }
  detail::check_memory(4.0 * parameters, fmt::format("a model of {} parameters", parameters),
                       "choose smaller sizes");
}

std::unique_ptr<Attention> make_attention(const TranslatorConfig& c,
                                          const AttentionFactory& custom) {
  const int size = c.hidden_size;
  if (custom) {
    std::unique_ptr<Attention> attention = custom(size);
    if (!attention) fail("the AttentionFactory returned no attention");
    return attention;
  }
  if (c.architecture == Architecture::pre_attention || c.score == AttentionScore::scaled_dot) {
    return std::make_unique<ScaledDotAttention>();
  }
  if (c.score == AttentionScore::dot) return std::make_unique<DotAttention>();
  if (c.score == AttentionScore::general) return std::make_unique<GeneralAttention>(size, size);
  return std::make_unique<AdditiveAttention>(size, size, size);
}

}  // namespace

std::unique_ptr<Seq2Seq> make_seq2seq(const TranslatorConfig& config,
                                      const AttentionFactory& attention) {
  check_model_sizes(config);
  if (config.score == AttentionScore::custom && !attention) {
    fail(
        "this model has a custom attention: only a program that passes its AttentionFactory can "
        "build it");
  }
  if (attention && config.score != AttentionScore::custom) {
    fail("an AttentionFactory was given, but the model's score is not custom");
  }
  switch (config.architecture) {
    case Architecture::rnn_attention:
      return std::make_unique<detail::AttentionRnn>(config, make_attention(config, attention));
    case Architecture::pre_attention:
      return std::make_unique<detail::PreAttention>(config, make_attention(config, attention));
    default:
      if (attention) fail("only rnn-attention and pre-attention take a custom attention");
      if (const detail::Family* family = detail::family_of(config.architecture)) {
        return family->translator->build(config);
      }
      if (config.architecture == Architecture::rnn) {
        return std::make_unique<detail::PlainRnn>(config);
      }
      return std::make_unique<detail::Transformer>(config);
  }
}

}  // namespace heed
