#include "datasets/labelled.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "datasets/records.hpp"
#include "datasets/table.hpp"

namespace heed {
namespace {

using PairColumns = std::array<std::size_t, 3>;

std::optional<PairColumns> find_pair_columns(std::vector<std::string> header) {
  for (std::string& name : header) name = detail::column_key(name);
  const auto place = [&](const char* name) -> std::size_t {
    return std::ranges::find(header, name) - header.begin();
  };
  for (const PairColumns& columns :
       {PairColumns{place("sentence_a"), place("sentence_b"), place("entailment_judgment")},
        PairColumns{place("premise"), place("hypothesis"), place("label")}}) {
    if (std::ranges::max(columns) < header.size()) return columns;
  }
  return {};
}

}  // namespace

std::vector<LabelledText> read_labelled_texts(const std::filesystem::path& path,
                                              const CorpusOptions& options) {
  std::vector<LabelledText> examples;
  const std::string extension = detail::data_extension(path);
  if (extension == ".csv" || extension == ".tsv" || extension == ".jsonl" ||
      !options.columns.empty()) {
    const Corpus table = read_corpus({path}, options);
    for (const auto& [reason, count] : table.skipped) {
      if (reason.find("blank") == std::string::npos && reason.find("header") == std::string::npos) {
        detail::fail("{}: {} rows lack a label or a text, or do not fit the table ({})",
                     path.string(), count, reason);
      }
    }
    for (const TextPair& row : table.pairs) examples.push_back({row.target, row.source});
    return examples;
  }
  detail::for_each_record(path, {options.encoding}, [&](const std::string& line) {
    auto [label, text] = detail::first_word_and_rest(normalize_text(line));
    if (const std::size_t tab = line.find('\t'); tab != std::string::npos) {
      const std::string before = normalize_text(line.substr(0, tab)),
                        after = normalize_text(line.substr(tab));
      if (!before.empty() && !after.empty()) std::tie(label, text) = std::pair(before, after);
    }
    if (text.empty()) detail::fail("expected a label, a space and a text");
    examples.push_back({text, label});
  });
  return detail::at_least_one(std::move(examples), path);
}

std::vector<Document> read_documents(const std::filesystem::path& path,
                                     const TextOptions& options) {
  std::vector<Document> documents;
  detail::for_each_record(path, options, [&](const std::string& line) {
    const auto record = nlohmann::json::parse(line);
    const nlohmann::json& label = record.at("label");
    Document document{.label = label.is_number() ? label.dump()
                                                 : normalize_text(label.get<std::string>())};
    if (document.label.empty()) detail::fail("the label is empty");
    for (const std::string& sentence : record.at("sentences").get<std::vector<std::string>>()) {
      document.parts.push_back(normalize_text(sentence));
    }
    documents.push_back(std::move(document));
  });
  return detail::at_least_one(std::move(documents), path);
}

std::vector<SentencePair> read_sentence_pairs(const std::filesystem::path& path,
                                              const TextOptions& options) {
  std::vector<SentencePair> pairs;
  std::optional<PairColumns> columns;
  std::vector<std::string> header;
  detail::for_each_record(path, options, [&](const std::string& line) {
    std::vector<std::string> fields = detail::tab_fields(line);
    if (!columns) {
      columns = find_pair_columns(header = fields);
      return;
    }
    if (fields == header) return;
    while (fields.size() > header.size() && fields.back().empty()) fields.pop_back();
    if (fields.size() > header.size()) {
      detail::fail("more columns than the header has; is there a tab in a sentence?");
    }
    fields.resize(std::ranges::max(*columns) + 1);
    const auto [premise, hypothesis, label] = *columns;
    if (fields[premise].empty() || fields[hypothesis].empty() || fields[label].empty()) {
      detail::fail("a sentence or the label is missing");
    }
    pairs.push_back({fields[premise], fields[hypothesis], fields[label]});
  });
  if (!columns) {
    detail::fail(
        "{} needs a header of premise, hypothesis and label, or of sentence_A, sentence_B and "
        "entailment_judgment, with tabs between",
        path.string());
  }
  return detail::at_least_one(std::move(pairs), path);
}

}  // namespace heed
