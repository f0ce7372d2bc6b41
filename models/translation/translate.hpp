#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"
#include "models/decoding/forced.hpp"
#include "models/decoding/mbr.hpp"
#include "viz/attention_page.hpp"

namespace heed {

// The longest line that translate() takes.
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
  int max_length = 0;  // 0 means a Translator's own, or else twice the source's length plus 10
  int no_repeat = 0;   // no run of this many tokens comes twice; 0 allows any
  bool attention = false;
  std::optional<std::string> prefix = {};  // before every line, instead of a Translator's own
  // The number of lines[0], for text that comes in parts. Errors and random draws go by it.
  std::int64_t first_line = 1;
  // Called before each step of a search. It may throw, to abandon the work.
  std::function<void()> before_step = {};
};

struct Candidate {
  std::string text = {};
  double score = 0;            // what the search ranked by
  double log_probability = 0;  // the model's, end token included
  bool cut = false;            // the length limit ended it too soon: see Hypothesis::cut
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
  std::vector<Candidate> n_best = {};  // best first; a beam's and MBR's texts are distinct

  // With TranslateOptions::attention, unless the line is blank or the model has no attention:
  std::vector<HeadAttention> attention = {};  // every layer and head
  AttentionMap alignment = {};  // the last target-to-source layer, averaged over its heads

  // The ids that the model read, with any prefix, and those of the best candidate. No end tokens.
  std::vector<int> source_tokens = {};
  std::vector<int> tokens = {};
};

std::vector<std::string> texts_of(const std::vector<Translation>& translations);
// A translation's attention, for to_html().
AttentionExample attention_example(std::string title, const Translation& translation);

// Text in, text out, with any model: one result for each line, in order. A blank line gives an
// empty text, and no other line does. Lines of similar length are searched together.
std::vector<Translation> translate(const Seq2Seq& model, const Tokenizer& tokenizer,
                                   const std::vector<std::string>& lines,
                                   const TranslateOptions& options = {});

namespace detail {
// translate(), with the length_ratio and length_margin of `defaults` when there is no max_length.
std::vector<Translation> translate_within(const SearchLimits& defaults, const Seq2Seq& model,
                                          const Tokenizer& tokenizer,
                                          const std::vector<std::string>& lines,
                                          const TranslateOptions& options);
}  // namespace detail

}  // namespace heed
