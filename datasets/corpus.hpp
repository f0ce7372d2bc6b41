#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace heed {

struct TextPair {
  std::string source = {};
  std::string target = {};
  bool operator==(const TextPair&) const = default;
};

struct Corpus {
  std::vector<TextPair> pairs = {};         // normalised; neither side is empty
  std::map<std::string, int> skipped = {};  // a reason, such as "empty target", and its count
  // If not empty, a number for each pair. Pairs with the same, such as those of one dialogue, are
  // held out together.
  std::vector<int> groups = {};
  int context = 0;  // for dialogue, the turns in a source
};

std::vector<std::string> sources_of(const std::vector<TextPair>& pairs);
std::vector<std::string> targets_of(const std::vector<TextPair>& pairs);
std::vector<std::string> both_sides_of(const std::vector<TextPair>& pairs);

struct CorpusOptions {
  // The source's and the target's column, as numbers from 1 or as names. Empty is the first two.
  std::vector<std::string> columns = {};
  std::string encoding = {};  // as in TextOptions
};

// Reads two files aligned line by line, or one table: CSV (.csv), JSON Lines (.jsonl) or else TSV.
// Any of them may be gzipped. Finding no pair is an error.
Corpus read_corpus(const std::vector<std::filesystem::path>& files,
                   const CorpusOptions& options = {});

struct CorpusSplit {
  std::vector<TextPair> train = {};
  std::vector<TextPair> held_out = {};
};

// Sets about `count` random pairs aside. Pairs of one group stay together or, if the corpus has no
// groups, those with the same source. At least one is left for training. Both parts keep their
// order.
CorpusSplit hold_out(const Corpus& corpus, int count, std::uint64_t seed);

// Saves pairs, atomically, in a form that read_corpus reads back.
void write_tsv(const std::filesystem::path& path, const std::vector<TextPair>& pairs);

}  // namespace heed
