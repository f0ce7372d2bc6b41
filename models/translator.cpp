#include "models/translator.hpp"

#include <algorithm>

#include "autograd/modes.hpp"
#include "autograd/ops/rearrange.hpp"
#include "autograd/ops/reduce.hpp"
#include "datasets/batching.hpp"
#include "datasets/text_file.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/sampling.hpp"
#include "models/model_folder.hpp"
#include "models/translation/hugging_face.hpp"

namespace heed {
namespace {

using TokenLines = std::vector<std::vector<int>>;

// `what` is how an error speaks of a line.
template <class Encode>
TokenLines encode_lines(Encode encode, const std::vector<std::string>& lines, const char* what,
                        std::int64_t number) {
  TokenLines encoded;
  for (const std::string& line : lines) {
    try {
      encoded.push_back(encode(line));
    } catch (const Error& error) {
      detail::fail("{} {}: {}", what, number, error.what());
    }
    if (encoded.back().size() > max_line_tokens) {
      detail::fail("{} {} has {} tokens, and the limit is {}: split it into sentences", what,
                   number, encoded.back().size(), max_line_tokens);
    }
    ++number;
  }
  return encoded;
}

// The indices of the lengths above zero, in batches of similar lengths. Long lines and wide
// searches get smaller batches, which bounds the memory.
std::vector<std::vector<int>> batches_by_length(const std::vector<int>& lengths, int most_lines,
                                                int hypotheses_per_line) {
  constexpr int most_tokens = 4096, most_hypothesis_tokens = 32768;
  std::vector<int> order;
  for (int i = 0; i < static_cast<int>(lengths.size()); ++i) {
    if (lengths[i] > 0) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return lengths[a] > lengths[b]; });

  std::vector<std::vector<int>> batches;
  for (auto first = order.begin(); first != order.end();) {
    const int longest = lengths[*first];
    const int fitting =
        std::min({most_lines, most_tokens / longest, max_hypotheses / hypotheses_per_line,
                  most_hypothesis_tokens / longest / hypotheses_per_line});
    const auto last = first + std::clamp<std::ptrdiff_t>(fitting, 1, order.end() - first);
    batches.emplace_back(first, last);
    first = last;
  }
  return batches;
}

Ids padded_lines(const TokenLines& lines, const std::vector<int>& indices, int end) {
  TokenLines chosen;
  chosen.reserve(indices.size());
  for (int i : indices) chosen.push_back(lines[i]);
  return pad_sequences(chosen, end);
}

// The search that a TranslateOptions asks for. Making one checks the options.
class ChosenSearch {
 public:
  ChosenSearch(const TranslateOptions& options, int max_length,
               const std::vector<int>& blank_tokens)
      : options_(options),
        samples_(options.sample || options.mbr != 0),
        limits_{options.min_length, max_length, blank_tokens, options.no_repeat},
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
  std::vector<std::vector<Hypothesis>> run(const Translator& translator, const Ids& source,
                                           const std::vector<int>& indices) const {
    if (!samples_) return beam_search(translator.model(), source, beam_, limits_);

    SamplingOptions sampling = sampling_;
    for (int i : indices) sampling.line_numbers.push_back(options_.first_line + i);
    auto results = sampling_search(translator.model(), source, sampling, limits_);
    if (options_.mbr == 0) return results;

    const auto text_of = [&](const std::vector<int>& tokens) {
      return translator.tokenizer().decode(tokens);
    };
    for (std::vector<Hypothesis>& samples : results) {
      samples = minimum_bayes_risk(samples, text_of, {options_.mbr_utility, options_.mbr_weights});
      samples.resize(std::min<std::size_t>(samples.size(), options_.n_best));
    }
    return results;
  }

 private:
  const TranslateOptions& options_;
  bool samples_;
  SearchLimits limits_;
  BeamOptions beam_;
  SamplingOptions sampling_;
};

void add_attention_maps(const Translator& translator, std::vector<int> source,
                        std::vector<int> target, Translation& translation) {
  const Tokenizer& tokenizer = translator.tokenizer();
  std::vector<int> read = target;  // what the decoder reads while it writes the target
  const SpecialTokens special = tokenizer.special_tokens();
  read.insert(read.begin(), special.start);
  source.push_back(special.end);
  target.push_back(special.end);

  for (const LayerAttention& layer : attention_weights(translator.model(), source, target)) {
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

Translator::Translator(const ModelConfig& config, Tokenizer tokenizer,
                       const AttentionFactory& attention)
    : config_(config), tokenizer_(std::move(tokenizer)) {
  if (config_.vocab == 0) config_.vocab = tokenizer_.size();
  if (config_.vocab != tokenizer_.size()) {
    detail::fail("vocab is {}, but the tokenizer has {} tokens", config_.vocab, tokenizer_.size());
  }
  model_ = make_model(config_, attention);
  if (model_->special_tokens() != tokenizer_.special_tokens())
    detail::fail("a t5 model and T5's tokenizer go only with each other");
  for (int token = 0; token < config_.vocab; ++token) {
    if (tokenizer_.is_blank(token)) blank_tokens_.push_back(token);
  }
}

Translator Translator::load(const std::filesystem::path& folder,
                            const AttentionFactory& attention) {
  const detail::TranslatorFiles files = detail::read_translator_files(folder);
  std::unique_ptr<Translator> translator;
  detail::build_for_loading(folder, [&] {
    translator = std::make_unique<Translator>(files.config, files.tokenizer, attention);
  });
  detail::load_translator_weights(files.config, translator->model(), folder);
  return std::move(*translator);
}

void Translator::save(const std::filesystem::path& folder) const {
  if (config_.architecture == Architecture::t5)
    return detail::save_t5(folder, config_, tokenizer_, *model_);
  detail::save_model(folder, config_, detail::list_translator_fields, &tokenizer_, *model_);
}

std::vector<int> Translator::encode_source(const std::string& line,
                                           const std::optional<std::string>& prefix) const {
  return detail::encode_with_prefix(tokenizer_, prefix.value_or(config_.prefix), line);
}

std::vector<int> detail::encode_with_prefix(const Tokenizer& tokenizer, const std::string& prefix,
                                            const std::string& line) {
  if (prefix.empty()) return tokenizer.encode(line);
  return normalize_text(line).empty() ? std::vector<int>() : tokenizer.encode(prefix + ' ' + line);
}

std::vector<Translation> Translator::translate(const std::vector<std::string>& lines,
                                               const TranslateOptions& options) const {
  // A translation is about as long as its source, but a reply is not.
  constexpr int reply_length = 128;
  const bool is_reply = config_.context > 0 && options.max_length == 0;
  const ChosenSearch search(
      options, is_reply ? std::max(reply_length, options.min_length) : options.max_length,
      blank_tokens_);
  const TokenLines sources =
      encode_lines([&](const std::string& line) { return encode_source(line, options.prefix); },
                   lines, "line", options.first_line);
  std::vector<int> lengths;
  for (const std::vector<int>& source : sources) lengths.push_back(static_cast<int>(source.size()));

  Translation blank;
  blank.n_best.resize(1);
  std::vector<Translation> translations(lines.size(), blank);
  for (const auto& batch :
       batches_by_length(lengths, options.batch, search.hypotheses_per_line())) {
    const auto results =
        search.run(*this, padded_lines(sources, batch, tokenizer_.special_tokens().end), batch);
    for (std::size_t b = 0; b < batch.size(); ++b) {
      std::vector<Candidate> n_best;
      for (const Hypothesis& h : results[b]) {
        n_best.push_back({tokenizer_.decode(h.tokens), h.score, h.log_probability});
      }
      Translation& translation = translations[batch[b]];
      translation = {n_best.front(), n_best};
      if (options.attention) {
        add_attention_maps(*this, sources[batch[b]], results[b].front().tokens, translation);
      }
    }
  }
  return translations;
}

std::vector<double> Translator::score(const std::vector<std::string>& lines,
                                      const std::vector<std::string>& translations) const {
  if (lines.size() != translations.size()) {
    detail::fail("score: {} lines but {} translations", lines.size(), translations.size());
  }
  const TokenLines sources =
      encode_lines([&](const std::string& line) { return encode_source(line); }, lines, "line", 1);
  const TokenLines targets =
      encode_lines([&](const std::string& line) { return tokenizer_.encode(line); }, translations,
                   "translation", 1);
  std::vector<int> lengths;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lengths.push_back(static_cast<int>(std::max(sources[i].size(), targets[i].size())) + 1);
  }

  std::vector<double> scores(lines.size());
  for (const auto& batch : batches_by_length(lengths, max_hypotheses, 1)) {
    const std::vector<double> results =
        score_targets(*model_, padded_lines(sources, batch, tokenizer_.special_tokens().end),
                      padded_lines(targets, batch, tokenizer_.special_tokens().end));
    for (std::size_t b = 0; b < batch.size(); ++b) scores[batch[b]] = results[b];
  }
  return scores;
}

}  // namespace heed
