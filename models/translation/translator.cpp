#include "models/translation/translator.hpp"

#include <algorithm>

#include "models/decoding/search.hpp"
#include "models/io/model_folder.hpp"
#include "models/pretrained/families.hpp"
#include "models/translation/length_limit.hpp"
#include "models/translation/lines.hpp"

namespace heed {

Translator::Translator(const TranslatorConfig& config, Tokenizer tokenizer,
                       const AttentionFactory& attention)
    : config_(config), tokenizer_(std::move(tokenizer)) {
  if (config_.vocab_size == 0) config_.vocab_size = tokenizer_.size();
  if (config_.vocab_size != tokenizer_.size()) {
    detail::fail("vocab_size is {}, but the tokenizer has {} tokens", config_.vocab_size,
                 tokenizer_.size());
  }
  model_ = make_seq2seq(config_, attention);
  if (model_->special_tokens() != tokenizer_.special_tokens()) {
    detail::fail(
        "a {} model cannot use this tokenizer: a pretrained model and its tokenizer go only with "
        "each other",
        to_string(config_.architecture));
  }
}

Translator Translator::load(const std::filesystem::path& folder,
                            const AttentionFactory& attention) {
  const detail::TranslatorFiles files = detail::read_translator_files(folder);
  std::unique_ptr<Translator> translator;
  const bool is_pretrained = detail::family_of(files.config.architecture) != nullptr;
  (is_pretrained ? detail::build_unset : detail::build_for_loading)(folder, [&] {
    translator = std::make_unique<Translator>(files.config, files.tokenizer, attention);
  });
  detail::load_translator_weights(files.config, translator->model(), folder);
  return std::move(*translator);
}

void Translator::save(const std::filesystem::path& folder) const {
  if (const detail::Family* family = detail::family_of(config_.architecture)) {
    return family->translator->save(folder, config_, tokenizer_, *model_);
  }
  detail::save_model(folder, config_, detail::list_translator_fields, &tokenizer_, *model_);
}

std::vector<int> Translator::encode_source(const std::string& line,
                                           const std::optional<std::string>& prefix) const {
  return detail::encode_with_prefix(tokenizer_, prefix.value_or(config_.prefix), line);
}

std::vector<Translation> Translator::translate(const std::vector<std::string>& lines,
                                               const TranslateOptions& options) const {
  TranslateOptions mine = options;
  mine.prefix = options.prefix.value_or(config_.prefix);
  return detail::translate_within(detail::default_limits(config_), *model_, tokenizer_, lines,
                                  mine);
}

std::vector<double> Translator::score(const std::vector<std::string>& lines,
                                      const std::vector<std::string>& translations) const {
  if (lines.size() != translations.size()) {
    detail::fail("score: {} lines but {} translations", lines.size(), translations.size());
  }
  const auto sources = detail::encode_lines(tokenizer_, config_.prefix, lines, "line", 1);
  const auto targets = detail::encode_lines(tokenizer_, "", translations, "translation", 1);
  const int end = tokenizer_.special_tokens().end;
  std::vector<int> lengths;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    lengths.push_back(static_cast<int>(std::max(sources[i].size(), targets[i].size())) + 1);
  }

  std::vector<double> scores(lines.size());
  for (const auto& batch : detail::batches_by_length(lengths, max_hypotheses, 1)) {
    const std::vector<double> results =
        score_targets(*model_, detail::padded_lines(sources, batch, end),
                      detail::padded_lines(targets, batch, end));
    for (std::size_t b = 0; b < batch.size(); ++b) scores[batch[b]] = results[b];
  }
  return scores;
}

}  // namespace heed
