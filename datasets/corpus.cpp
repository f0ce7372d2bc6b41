#include "datasets/corpus.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "autograd/error.hpp"
#include "autograd/random.hpp"
#include "datasets/table.hpp"
#include "datasets/text_file.hpp"
#include "datasets/unicode.hpp"
#include "nn/atomic_file.hpp"

namespace heed {
namespace {

// ".csv" for pairs.csv, PAIRS.CSV and pairs.csv.gz.
std::string corpus_extension(const std::filesystem::path& path) {
  std::filesystem::path name =
      detail::to_utf8(detail::lower_case(detail::code_points(path.filename().string())));
  return (name.extension() == ".gz" ? name.stem() : name).extension().string();
}

std::vector<std::string> read_corpus_lines(const std::filesystem::path& path,
                                           const CorpusOptions& options) {
  std::string extension = corpus_extension(path);
  for (const char* workbook : {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"}) {
    if (extension == workbook) {
      detail::fail("{} is a workbook; save it as CSV UTF-8 and give that file", path.string());
    }
  }
  std::vector<std::string> lines = read_lines(path, {.encoding = options.encoding});
  if (extension != ".csv" && lines.size() == 1 &&
      std::count(lines[0].begin(), lines[0].end(), '\r') > 1) {
    detail::fail("{}: its lines end in CR alone; save it with LF or CRLF", path.string());
  }
  return lines;
}

Corpus read_aligned_files(const std::filesystem::path& source, const std::filesystem::path& target,
                          const CorpusOptions& options) {
  if (!options.columns.empty()) detail::fail("--columns is for one file, but two were given");
  std::vector<std::string> sources = read_corpus_lines(source, options);
  std::vector<std::string> targets = read_corpus_lines(target, options);
  if (sources.size() != targets.size()) {
    detail::fail("{} has {} lines but {} has {}; they must be aligned line by line",
                 source.string(), sources.size(), target.string(), targets.size());
  }
  Corpus corpus;
  for (std::size_t i = 0; i < sources.size(); ++i) detail::add_pair(corpus, sources[i], targets[i]);
  return corpus;
}

Corpus read_table_file(const std::filesystem::path& path, const CorpusOptions& options) {
  std::vector<detail::Column> columns = detail::parse_columns(options.columns);
  std::vector<std::string> lines = read_corpus_lines(path, options);
  std::string extension = corpus_extension(path);
  if (extension == ".csv") return detail::parse_csv(path.string(), lines, columns);
  if (extension == ".jsonl") return detail::parse_json_lines(path.string(), lines, columns);
  return detail::parse_tsv(path.string(), lines, columns);
}

}  // namespace

Corpus read_corpus(const std::vector<std::filesystem::path>& files, const CorpusOptions& options) {
  if (files.empty() || files.size() > 2) {
    detail::fail("a corpus is one table or two aligned files, but got {} files", files.size());
  }
  Corpus corpus = files.size() == 2 ? read_aligned_files(files[0], files[1], options)
                                    : read_table_file(files[0], options);
  if (corpus.pairs.empty()) {
    std::string why;
    for (const auto& [reason, count] : corpus.skipped) {
      why += fmt::format("{}{}: {}", why.empty() ? "" : ", ", reason, count);
    }
    bool wrong_format = corpus.skipped.contains("too few columns");
    detail::fail("{} holds no sentence pairs ({}){}", files[0].string(),
                 why.empty() ? "empty" : why,
                 wrong_format ? "; columns are separated by tabs, or by commas in a .csv" : "");
  }
  return corpus;
}

CorpusSplit hold_out(const std::vector<TextPair>& pairs, int count, std::uint64_t seed) {
  if (count < 0) detail::fail("hold_out: count must not be negative, got {}", count);
  std::unordered_map<std::string, int> group_of_source;
  std::vector<int> group_of_pair, sizes;
  for (const TextPair& pair : pairs) {
    int next = static_cast<int>(sizes.size());
    int group = group_of_source.emplace(normalize_text(pair.source), next).first->second;
    if (group == next) sizes.push_back(0);
    ++sizes[group];
    group_of_pair.push_back(group);
  }

  std::vector<int> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  std::vector<bool> held(sizes.size());
  int room = count;
  std::size_t groups_left = sizes.size();
  for (int group : order) {
    if (sizes[group] > room || groups_left == 1) continue;
    held[group] = true;
    room -= sizes[group];
    --groups_left;
  }
  if (count > 0 && room == count && groups_left > 1) {  // every group is too large
    held[std::min_element(sizes.begin(), sizes.end()) - sizes.begin()] = true;
  }

  CorpusSplit split;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    (held[group_of_pair[i]] ? split.held_out : split.train).push_back(pairs[i]);
  }
  return split;
}

void write_tsv(const std::filesystem::path& path, const std::vector<TextPair>& pairs) {
  std::string text;
  for (const TextPair& pair : pairs) {
    text += normalize_text(pair.source) + '\t' + normalize_text(pair.target) + '\n';
  }
  detail::write_atomically(path, text);
}

}  // namespace heed
