// Reads a corpus from two aligned files or from tables.

#include <algorithm>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/corpus.hpp"
#include "datasets/option_name.hpp"
#include "datasets/readers/selection.hpp"
#include "datasets/readers/table.hpp"

namespace heed {
namespace {

// Normalises a pair and adds it, or counts it as skipped.
void add_text_pair(Corpus& corpus, const std::string& source, const std::string& target) {
  TextPair pair{normalize_text(source), normalize_text(target)};
  if (pair.source.empty()) {
    ++corpus.skipped[pair.target.empty() ? "blank" : "empty source"];
  } else if (pair.target.empty()) {
    ++corpus.skipped["empty target"];
  } else {
    corpus.pairs.push_back(std::move(pair));
  }
}

Corpus corpus_of_aligned_files(detail::DataFile source, detail::DataFile target) {
  std::vector<std::string>&sources = source.lines, &targets = target.lines;
  // Blank lines past the end of the other file shift nothing, and editors leave them.
  std::vector<std::string>& longer = sources.size() > targets.size() ? sources : targets;
  const std::size_t common = std::min(sources.size(), targets.size());
  if (std::all_of(longer.begin() + common, longer.end(), detail::is_blank_text)) {
    longer.resize(common);
  }
  if (sources.size() != targets.size()) {
    detail::fail("{} has {} lines but {} has {}; they must be aligned line by line", source.name,
                 sources.size(), target.name, targets.size());
  }
  Corpus corpus;
  for (std::size_t i = 0; i < sources.size(); ++i) add_text_pair(corpus, sources[i], targets[i]);
  return corpus;
}

// Whether two tables have the same first column and differ in the second, as two aligned files do
// when each line starts with its number.
bool share_first_column(const detail::Selection& a, const detail::Selection& b) {
  if (a.rows.size() != b.rows.size()) return false;
  bool differ = false;
  for (std::size_t r = 0; r < a.rows.size(); ++r) {
    if (a.rows[r].fault != nullptr || b.rows[r].fault != nullptr) continue;
    if (a.rows[r].cells[0] != b.rows[r].cells[0]) return false;
    differ = differ || a.rows[r].cells[1] != b.rows[r].cells[1];
  }
  return differ;
}

Corpus corpus_of_tables(std::vector<detail::DataFile> files, const CorpusOptions& options) {
  const detail::ColumnRoles roles = {{"source", {"source", "src"}},
                                     {"target", {"target", "tgt", "trg"}}};
  std::vector<detail::Selection> parts;
  parts.reserve(files.size());
  for (detail::DataFile& file : files) {
    parts.push_back(detail::select_columns(file, options, roles));
    file.lines = std::vector<std::string>();  // to save memory
  }
  if (options.columns.empty() && parts.size() == 2 && share_first_column(parts[0], parts[1])) {
    detail::fail(
        "{} and {} are tables with the same first column; give {} to read both as pairs, or {} to "
        "align their whole lines",
        files[0].name, files[1].name, detail::option(R"(.columns = {"1", "2"})"),
        detail::option(".format = Format::lines"));
  }

  Corpus corpus;
  if (parts.size() == 2 && options.columns.empty() &&
      options.format == detail::DataFormat::automatic) {
    corpus.notes.push_back(
        fmt::format("{} and {} are both read as tables; {} aligns their whole lines", files[0].name,
                    files[1].name, detail::option(".format = Format::lines")));
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const detail::Selection part = std::move(parts[i]);
    for (std::size_t later = i + 1; later < parts.size() && part.names.size() == 2; ++later) {
      const std::vector<std::string>& names = parts[later].names;
      if (names.size() != 2 || names == part.names) continue;
      if (names[0] != part.names[1] && names[1] != part.names[0] && !options.columns.empty()) {
        continue;
      }
      detail::fail("{} gives '{}' and '{}', but {} gives '{}' and '{}'; name the two with {}",
                   files[i].name, part.names[0], part.names[1], files[later].name, names[0],
                   names[1], detail::option(".columns"));
    }
    for (const auto& [reason, count] : part.passed_over) corpus.skipped[reason] += count;
    const std::size_t before = corpus.pairs.size();
    for (const detail::SelectedRow& row : part.rows) {
      if (row.fault != nullptr) {
        ++corpus.skipped[row.fault];
      } else {
        add_text_pair(corpus, row.cells[0], row.cells[1]);
      }
    }
    if (parts.size() > 1 && corpus.pairs.size() == before) {
      detail::fail("{} holds no sentence pairs; with these files or flags, each file is a table",
                   files[i].name);
    }
    corpus.notes.insert(corpus.notes.end(), part.notes.begin(), part.notes.end());
  }
  return corpus;
}

bool are_aligned_files(const std::vector<detail::DataFile>& files, const CorpusOptions& options) {
  const bool table_flags = !options.columns.empty() || options.delimiter || options.header;
  if (options.format == detail::DataFormat::lines && table_flags) {
    detail::fail("{}, {} and {} are for tables, not for {}", detail::option(".columns"),
                 detail::option(".header"), detail::option(".delimiter"),
                 detail::option(".format = Format::lines"));
  }
  if (files.size() != 2) return false;
  if (options.format == detail::DataFormat::lines) return true;
  if (options.format != detail::DataFormat::automatic || table_flags) return false;
  return !detail::looks_like_table(files[0]) || !detail::looks_like_table(files[1]);
}

}  // namespace

Corpus read_corpus(const std::vector<std::filesystem::path>& files, const CorpusOptions& options) {
  if (files.empty()) detail::fail("a corpus is tables or two aligned files, but got 0 files");
  detail::refuse_repeated_standard_input(files);
  std::vector<detail::DataFile> read;
  read.reserve(files.size());
  for (const std::filesystem::path& path : files) {
    read.push_back(detail::read_data_file(path, {options.encoding, options.format}));
  }
  const std::string name = read[0].name;
  Corpus corpus;
  if (are_aligned_files(read, options)) {
    std::vector<std::string> notes;
    for (const detail::DataFile& file : read) {
      if (options.format != detail::DataFormat::automatic) break;
      if (file.format == detail::DataFormat::automatic && !detail::looks_like_table(file)) continue;
      notes.push_back(
          fmt::format("{}: each whole line is one sentence, aligned with the other file; {} reads "
                      "both as tables",
                      file.name, detail::option(".format")));
    }
    corpus = corpus_of_aligned_files(std::move(read[0]), std::move(read[1]));
    corpus.notes = std::move(notes);
  } else {
    corpus = corpus_of_tables(std::move(read), options);
  }
  if (corpus.pairs.empty()) {
    std::string why;
    for (const auto& [reason, count] : corpus.skipped) {
      why += fmt::format("{}{}: {}", why.empty() ? "" : ", ", reason, count);
    }
    detail::fail(
        "{} holds no sentence pairs ({}){}", name, why.empty() ? "empty" : why,
        corpus.skipped.contains("too few columns")
            ? fmt::format("; columns are separated by tabs, or by commas or semicolons in a .csv "
                          "or with {}, or by what {} gives",
                          detail::option(".format = Format::csv"), detail::option(".delimiter"))
            : "");
  }
  return corpus;
}

}  // namespace heed
