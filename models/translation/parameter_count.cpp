#include "models/translation/parameter_count.hpp"

#include "models/pretrained/families.hpp"
#include "models/translation/config_file.hpp"

namespace heed::detail {
namespace {

using ParameterCount = std::int64_t;

// A weight and a bias.
ParameterCount linear_count(ParameterCount inputs, ParameterCount outputs) {
  return (inputs + 1) * outputs;
}

// All but the embeddings, as in the function after it.
ParameterCount recurrent_count(const TranslatorConfig& c) {
  const ParameterCount e = c.embedding_size, h = c.hidden_size, layers = c.decoder_layers;
  const int gates = c.cell == CellType::lstm ? 4 : c.cell == CellType::gru ? 3 : 1;
  const auto cell = [&](ParameterCount inputs, ParameterCount hidden) {
    return gates * (linear_count(inputs, hidden) + linear_count(hidden, hidden));
  };
  const auto decoder = [&](ParameterCount inputs) {
    return cell(inputs, h) + (layers - 1) * cell(h, h);
  };
  const auto readout = [&](ParameterCount inputs) { return linear_count(inputs, e) + 2 * e; };
  const ParameterCount encoder = 2 * (cell(e, h / 2) + (c.encoder_layers - 1) * cell(h, h / 2));
  const ParameterCount query_and_key = linear_count(h, h) + h * h;
  if (c.architecture == Architecture::pre_attention) {
    return encoder + cell(e, h) + query_and_key + decoder(h) + readout(2 * h);
  }

  ParameterCount count = encoder + linear_count(h, layers * h) + readout(2 * h + e);
  if (c.architecture == Architecture::rnn) return count + decoder(h + e);
  if (c.score == AttentionScore::additive) count += query_and_key + h;
  if (c.score == AttentionScore::general) count += h * h;
  if (c.merge == Merge::dense) count += linear_count(h + e, h);
  if (c.merge == Merge::sum && e != h) count += e * h;
  return count + decoder(c.merge == Merge::concat ? h + e : h);
}

// Each block has a LayerNorm, and a pre-norm stack has one more at its end.
ParameterCount transformer_count(const TranslatorConfig& c) {
  const ParameterCount e = c.embedding_size, f = c.feed_forward_size, norm = 2 * e;
  const ParameterCount keys = c.heads * (c.head_key_size != 0 ? c.head_key_size : e / c.heads);
  const ParameterCount values =
      c.heads * (c.head_value_size != 0 ? c.head_value_size : e / c.heads);
  const ParameterCount attention =
      linear_count(e, 2 * keys + values) + linear_count(values, e) + norm;
  const ParameterCount feed_forward = linear_count(e, f) + linear_count(f, e) + norm;
  return c.encoder_layers * (attention + feed_forward) +
         c.decoder_layers * (2 * attention + feed_forward) + (c.pre_norm ? 2 * norm : 0);
}

}  // namespace

std::int64_t parameter_count(const TranslatorConfig& config) {
  checked(config, list_translator_fields);
  if (const Family* family = family_of(config.architecture)) {
    return family->translator->count(config);
  }
  const ParameterCount table = ParameterCount{config.vocab_size} * config.embedding_size;
  return (config.tie_embeddings ? 1 : 3) * table + (config.architecture == Architecture::transformer
                                                        ? transformer_count(config)
                                                        : recurrent_count(config));
}

}  // namespace heed::detail
