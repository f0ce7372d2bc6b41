#pragma once

#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "autograd/error.hpp"
#include "autograd/random.hpp"
#include "datasets/corpus.hpp"
#include "datasets/text/text_file.hpp"

// Texts to classify. The readers pass over blank lines. Any other line that they cannot use is an
// error that names it, as is a file with no example.

namespace heed {

struct LabelledText {
  std::string text = {};
  std::string label = {};
};

struct Document {
  std::vector<std::string> parts = {};  // such as its sentences
  std::string label = {};
};

struct SentencePair {
  std::string premise = {};
  std::string hypothesis = {};
  std::string label = {};
};

// A label, white space and a text on each line, as in TREC and SST-2. If the line has a tab, that
// ends the label. CSV, TSV and JSON are tables as for read_corpus(), whose two columns are the
// label and the text: by default those so named, or else the first two.
std::vector<LabelledText> read_labelled_texts(const std::filesystem::path& path,
                                              const CorpusOptions& options = {});

// JSON Lines, or a JSON array, of {"label": "...", "sentences": ["...", ...]}.
std::vector<Document> read_documents(const std::filesystem::path& path,
                                     const TextOptions& options = {});

// TSV, CSV or JSON with SICK's columns sentence_A, sentence_B and entailment_judgment, or with
// premise, hypothesis and label.
std::vector<SentencePair> read_sentence_pairs(const std::filesystem::path& path,
                                              const TextOptions& options = {});

// Each label once, in order.
template <class Example>
std::vector<std::string> labels_of(const std::vector<Example>& examples) {
  std::set<std::string> labels;
  for (const Example& example : examples) labels.insert(example.label);
  return {labels.begin(), labels.end()};
}

// Takes a random `share` of each label's examples out of `examples`, and returns them.
template <class Example>
std::vector<Example> take_stratified(std::vector<Example>& examples, double share,
                                     std::uint64_t seed) {
  if (!(share >= 0 && share <= 1)) {
    detail::fail("take_stratified: the share must be from 0 to 1, got {}", share);
  }
  std::map<std::string, int> counts, taken_counts;
  for (const Example& example : examples) ++counts[example.label];
  Random(seed).shuffle(examples);
  std::vector<Example> taken, left;
  for (Example& example : examples) {
    const bool take = taken_counts[example.label]++ < std::lround(share * counts[example.label]);
    (take ? taken : left).push_back(std::move(example));
  }
  examples = std::move(left);
  return taken;
}

}  // namespace heed
