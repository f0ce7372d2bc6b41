#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "datasets/text/text_file.hpp"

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
  // What the reader assumed, such as which columns it took and which it left, as lines to show.
  std::vector<std::string> notes = {};
};

std::vector<std::string> sources_of(const std::vector<TextPair>& pairs);
std::vector<std::string> targets_of(const std::vector<TextPair>& pairs);
std::vector<std::string> both_sides_of(const std::vector<TextPair>& pairs);

struct CorpusOptions {
  // The source's and the target's column, as numbers from 1 or as names. A JSON key may be a path,
  // as in "source.text". Empty is those called source and target, or else the first two.
  std::vector<std::string> columns = {};
  std::string encoding = {};  // these two are as in TextOptions
  TextOptions::Format format = TextOptions::Format::automatic;
  // Whether a table starts with a header row. By default, it does if the row looks like one.
  std::optional<bool> header = {};
  // What separates a CSV file's cells. By default, the comma, semicolon or tab that fits its rows.
  std::optional<char> delimiter = {};
};

// Reads two files aligned line by line, or any number of tables: TSV, CSV, JSON Lines or a JSON
// array. Any file may be compressed, and "-" is standard input. Finding no pair is an error.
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

// Saves pairs, atomically, for read_corpus. With Format::tsv and `header = false` it reads them
// back exactly, even if the first looks like a header.
void write_tsv(const std::filesystem::path& path, const std::vector<TextPair>& pairs);

}  // namespace heed
