#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"
#include "models/translation/config.hpp"
#include "models/translation/translate.hpp"

namespace heed {

// A translation model with its tokenizer: text in, text out. Threads can share a const one.
//
//   Translator::load("model").translate({"the dog sleeps ."}, {.beam = 1})[0].text
class Translator {
 public:
  // A new model with random weights from default_random(). A config.vocab_size of 0 means the
  // tokenizer's size. `attention` is for AttentionScore::custom.
  Translator(const TranslatorConfig& config, Tokenizer tokenizer,
             const AttentionFactory& attention = {});

  // From and to a model folder, or a T5 folder in Hugging Face's layout. A save replaces an
  // earlier model, and refuses to replace any other file.
  static Translator load(const std::filesystem::path& folder,
                         const AttentionFactory& attention = {});
  void save(const std::filesystem::path& folder) const;

  // See heed::translate().
  std::vector<Translation> translate(const std::vector<std::string>& lines,
                                     const TranslateOptions& options = {}) const;
  // ln p(translations[i] | lines[i]), end token included.
  std::vector<double> score(const std::vector<std::string>& lines,
                            const std::vector<std::string>& translations) const;

  // The ids that the model reads for a line: the prefix and the line, or none if the line is blank.
  std::vector<int> encode_source(const std::string& line,
                                 const std::optional<std::string>& prefix = {}) const;

  const Seq2Seq& model() const { return *model_; }
  Seq2Seq& model() { return *model_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }
  const TranslatorConfig& config() const { return config_; }

 private:
  TranslatorConfig config_;
  Tokenizer tokenizer_;
  std::unique_ptr<Seq2Seq> model_;
};

}  // namespace heed
