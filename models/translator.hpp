#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "datasets/tokenizer.hpp"
#include "models/decoding/forced.hpp"
#include "models/decoding/mbr.hpp"
#include "models/translation/config.hpp"
#include "viz/attention_page.hpp"

namespace heed {

// The longest line that a Translator takes.
inline constexpr int max_line_tokens = 2048;

// Beam search, unless `sample` or `mbr` is set.
struct TranslateOptions {
  int beam = 5;              // 1 is greedy
  float length_penalty = 1;  // α in score = log-probability / length^α
  int n_best = 1;            // at most `beam` or `mbr`; with `sample`, the number of samples
  int batch = 64;            // the most lines searched at once; it changes only speed and memory

  bool sample = false;
  int mbr = 0;  // minimum Bayes risk over this many samples
  float temperature = 1;
  int top_k = 0;
  float top_p = 1;
  std::uint64_t seed = 0;
  Utility mbr_utility = chrf_utility;
  MbrWeights mbr_weights = MbrWeights::equal;

  int min_length = 2;  // in tokens, with the end token
  int max_length = 0;  // 0 means twice the source's length plus 10, or 128 for dialogue
  int no_repeat = 0;   // no run of this many tokens comes twice; 0 allows any
  bool attention = false;
  std::optional<std::string> prefix = {};  // instead of the config's
  // The number of lines[0], for text that comes in parts. Errors and random draws go by it.
  std::int64_t first_line = 1;
};

struct Candidate {
  std::string text = {};
  double score = 0;            // what the search ranked by
  double log_probability = 0;  // the model's, end token included
};

// One head of one attention layer.
struct HeadAttention {
  std::string layer = {};
  int head = 0;
  AttentionKind kind = AttentionKind::target_to_source;
  AttentionMap map = {};
};

// The best candidate for a line, and what else was asked for.
struct Translation : Candidate {
  std::vector<Candidate> n_best = {};  // best first, so it starts with this one

  // With TranslateOptions::attention, unless the line is blank or the model has no attention:
  std::vector<HeadAttention> attention = {};  // every layer and head
  AttentionMap alignment = {};  // the last target-to-source layer, averaged over its heads
};

std::vector<std::string> texts_of(const std::vector<Translation>& translations);
// A translation's attention, for to_html().
AttentionExample attention_example(std::string title, const Translation& translation);

// A translation model with its tokenizer: text in, text out. Threads can share a const one.
//
//   Translator::load("model").translate({"the dog sleeps ."}, {.beam = 1})[0].text
class Translator {
 public:
  // A new model with random weights from default_random(). A config.vocab of 0 means the
  // tokenizer's size. `attention` is for AttentionScore::custom.
  Translator(const ModelConfig& config, Tokenizer tokenizer,
             const AttentionFactory& attention = {});

  // From and to a model folder: see models/model_folder.hpp.
  static Translator load(const std::filesystem::path& folder,
                         const AttentionFactory& attention = {});
  void save(const std::filesystem::path& folder) const;

  // One result for each line, in order. A blank line gives an empty text, and no other line does.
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
  const ModelConfig& config() const { return config_; }

 private:
  ModelConfig config_;
  Tokenizer tokenizer_;
  std::unique_ptr<Seq2Seq> model_;
  std::vector<int> blank_tokens_;
};

namespace detail {
std::vector<int> encode_with_prefix(const Tokenizer& tokenizer, const std::string& prefix,
                                    const std::string& line);
}  // namespace detail

}  // namespace heed
