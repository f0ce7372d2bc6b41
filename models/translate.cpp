#include "models/translate.hpp"

#include <algorithm>

#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/sampling.hpp"
#include "models/lines.hpp"

namespace heed {
namespace {

// The search that a TranslateOptions asks for. Making one checks the options.
class ChosenSearch {
 public:
  ChosenSearch(const TranslateOptions& options, const Tokenizer& tokenizer)
      : options_(options),
        tokenizer_(tokenizer),
        samples_(options.sample || options.mbr != 0),
        limits_{options.min_length, options.max_length, tokenizer.blank_tokens(),
                options.no_repeat},
        beam_{options.beam, options.n_best, options.length_penalty},
        sampling_{options.mbr != 0 ? options.mbr : options.n_best, options.temperature,
                  options.top_k, options.top_p, options.seed} {
    if (options.batch < 1) detail::fail("batch must be positive, got {}", options.batch);
    detail::check_limits(limits_);
    if (samples_) {
      detail::check_options(sampling_);
      if (options.n_best < 1 || options.n_best > sampling_.samples) {
        detail::fail("n_best must be from 1 to the number of samples, {}, got {}",
                     sampling_.samples, options.n_best);
      }
    } else {
      detail::check_options(beam_);
      if (options.temperature != 1 || options.top_k != 0 || options.top_p != 1) {
        detail::fail("temperature, top_k and top_p need sample or mbr");
      }
    }
  }

  int hypotheses_per_line() const { return samples_ ? sampling_.samples : beam_.beam; }

  // `source` holds the lines `indices`.
  std::vector<std::vector<Hypothesis>> run(const Seq2Seq& model, const Ids& source,
                                           const std::vector<int>& indices) const {
    if (!samples_) return beam_search(model, source, beam_, limits_);

    SamplingOptions sampling = sampling_;
    for (int i : indices) sampling.line_numbers.push_back(options_.first_line + i);
    auto results = sampling_search(model, source, sampling, limits_);
    if (options_.mbr == 0) return results;

    const auto text_of = [&](const std::vector<int>& tokens) { return tokenizer_.decode(tokens); };
    for (std::vector<Hypothesis>& samples : results) {
      samples = minimum_bayes_risk(samples, text_of, {options_.mbr_utility, options_.mbr_weights});
      samples.resize(std::min<std::size_t>(samples.size(), options_.n_best));
    }
    return results;
  }

 private:
  const TranslateOptions& options_;
  const Tokenizer& tokenizer_;
  bool samples_;
  SearchLimits limits_;
  BeamOptions beam_;
  SamplingOptions sampling_;
};

void add_attention_maps(const Seq2Seq& model, const Tokenizer& tokenizer, std::vector<int> source,
                        std::vector<int> target, Translation& translation) {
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
    for (int head = 0; head < layer.weights.size(0); ++head) {
      const AttentionMap map = {queries, keys, select(layer.weights, 0, head).to_vector(),
                                fmt::format("{}, head {}", layer.layer, head)};
      translation.attention.push_back({layer.layer, head, layer.kind, map});
    }
    if (layer.kind == AttentionKind::target_to_source) {
      translation.alignment = {queries, keys, mean(layer.weights, 0).to_vector()};
    }
  }
}

}  // namespace

std::vector<std::string> texts_of(const std::vector<Translation>& translations) {
  std::vector<std::string> texts(translations.size());
  std::ranges::transform(translations, texts.begin(), &Translation::text);
  return texts;
}

AttentionExample attention_example(std::string title, const Translation& translation) {
  AttentionExample example{std::move(title)};
  for (const HeadAttention& head : translation.attention) {
    if (head.head == 0) example.layers.push_back({head.layer});
    example.layers.back().heads.push_back(head.map);
  }
  return example;
}

std::vector<Translation> translate(const Seq2Seq& model, const Tokenizer& tokenizer,
                                   const std::vector<std::string>& lines,
                                   const TranslateOptions& options) {
  const ChosenSearch search(options, tokenizer);
  const detail::TokenLines sources = detail::encode_lines(tokenizer, options.prefix.value_or(""),
                                                          lines, "line", options.first_line);
  std::vector<int> lengths;
  for (const std::vector<int>& source : sources) lengths.push_back(static_cast<int>(source.size()));

  Translation blank;
  blank.n_best.resize(1);
  std::vector<Translation> translations(lines.size(), blank);
  for (const auto& batch :
       detail::batches_by_length(lengths, options.batch, search.hypotheses_per_line())) {
    const auto results = search.run(
        model, detail::padded_lines(sources, batch, tokenizer.special_tokens().end), batch);
    for (std::size_t b = 0; b < batch.size(); ++b) {
      std::vector<Candidate> n_best;
      for (const Hypothesis& h : results[b]) {
        n_best.push_back({tokenizer.decode(h.tokens), h.score, h.log_probability});
      }
      Translation& translation = translations[batch[b]];
      translation = {n_best.front(), n_best};
      if (options.attention) {
        add_attention_maps(model, tokenizer, sources[batch[b]], results[b].front().tokens,
                           translation);
      }
    }
  }
  return translations;
}

}  // namespace heed
