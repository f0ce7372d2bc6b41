#include "models/translation/translate.hpp"

#include <algorithm>

#include "models/decoding/beam.hpp"
#include "models/decoding/sampling.hpp"
#include "models/io/memory_limit.hpp"
#include "models/translation/attention_maps.hpp"
#include "models/translation/lines.hpp"

namespace heed {
namespace {

// A model that calls a function before each of its steps.
class WatchedModel : public Seq2Seq {
 public:
  WatchedModel(const Seq2Seq& model, const std::function<void()>& before_step)
      : model_(model), before_step_(before_step) {}

  SpecialTokens special_tokens() const override { return model_.special_tokens(); }
  DecoderState start(const Ids& source) const override { return model_.start(source); }
  Tensor step(const Ids& previous, DecoderState& state) const override {
    if (before_step_) before_step_();
    return model_.step(previous, state);
  }

 private:
  const Seq2Seq& model_;
  const std::function<void()>& before_step_;
};

// The search that a TranslateOptions asks for. Making one checks the options.
class ChosenSearch {
 public:
  ChosenSearch(const TranslateOptions& options, const Tokenizer& tokenizer,
               const SearchLimits& defaults)
      : options_(options),
        tokenizer_(tokenizer),
        samples_(options.sample || options.mbr != 0),
        limits_{options.min_length, options.max_length,    tokenizer.blank_tokens(),
                options.no_repeat,  defaults.length_ratio, defaults.length_margin},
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
    detail::check_memory(4.0 * hypotheses_per_line() * tokenizer.size(), "one step of the search",
                         "use a narrower beam or fewer samples");
  }

  int hypotheses_per_line() const { return samples_ ? sampling_.samples : beam_.beam; }

  // A guess at an output's length, to size batches by: half the default limit, within the options.
  int likely_length(int source_length) const {
    const SearchLimits usual = {.length_ratio = limits_.length_ratio,
                                .length_margin = limits_.length_margin};
    return std::clamp(detail::length_limit(usual, source_length) / 2, limits_.min_length,
                      detail::length_limit(limits_, source_length));
  }

  // `source` holds the lines `indices`.
  std::vector<std::vector<Hypothesis>> run(const Seq2Seq& model, const Ids& source,
                                           const std::vector<int>& indices) const {
    const auto text_of = [&](const std::vector<int>& tokens) { return tokenizer_.decode(tokens); };
    if (!samples_) return beam_search(model, source, beam_, limits_, text_of);

    SamplingOptions sampling = sampling_;
    for (int i : indices) sampling.line_numbers.push_back(options_.first_line + i);
    auto results = sampling_search(model, source, sampling, limits_);
    if (options_.mbr == 0) return results;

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

// Every line's maps are returned together, and each is made from a tensor of its own size.
void add_all_attention_maps(const Seq2Seq& model, const Tokenizer& tokenizer,
                            std::vector<Translation>& translations) {
  const auto bytes_with = [&](const detail::AttentionHeads& heads) {
    double total = 0, largest = 0;
    for (const Translation& t : translations) {
      const double weights = heads.weights(t.source_tokens.size() + 1, t.tokens.size() + 1);
      total += weights;
      largest = std::max(largest, weights);
    }
    return sizeof(float) * (total + largest);
  };
  // Counting the heads runs the model, which a few short lines can do without.
  if (bytes_with({{1, 1, 1}}) > 1e6) {
    detail::check_memory(bytes_with(detail::attention_heads(model)), "the attention of these lines",
                         "ask for that of fewer lines at a time");
  }
  for (Translation& t : translations) detail::add_attention_maps(model, tokenizer, t);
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
  return detail::translate_within({}, model, tokenizer, lines, options);
}

std::vector<Translation> detail::translate_within(const SearchLimits& defaults,
                                                  const Seq2Seq& model, const Tokenizer& tokenizer,
                                                  const std::vector<std::string>& lines,
                                                  const TranslateOptions& options) {
  const ChosenSearch search(options, tokenizer, defaults);
  const WatchedModel watched(model, options.before_step);
  const TokenLines sources =
      encode_lines(tokenizer, options.prefix.value_or(""), lines, "line", options.first_line);
  std::vector<int> lengths;
  for (const std::vector<int>& source : sources) lengths.push_back(static_cast<int>(source.size()));

  Translation blank;
  blank.n_best.resize(1);
  std::vector<Translation> translations(lines.size(), blank);
  for (const auto& batch :
       batches_by_length(lengths, options.batch, search.hypotheses_per_line(),
                         [&](int length) { return search.likely_length(length); })) {
    const auto results =
        search.run(watched, padded_lines(sources, batch, tokenizer.special_tokens().end), batch);
    for (std::size_t b = 0; b < batch.size(); ++b) {
      std::vector<Candidate> n_best;
      for (const Hypothesis& h : results[b]) {
        n_best.push_back({tokenizer.decode(h.tokens), h.score, h.log_probability, h.cut});
      }
      Translation& translation = translations[batch[b]];
      translation = {n_best.front(), n_best};
      translation.source_tokens = sources[batch[b]];
      translation.tokens = results[b].front().tokens;
    }
  }
  if (options.attention) add_all_attention_maps(model, tokenizer, translations);
  return translations;
}

}  // namespace heed
