#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/corpus.hpp"

namespace heed::detail {

// A column by its position or, if that is -1, by its name.
struct Column {
  int index = -1;
  std::string name = {};
};
// The source's and the target's.
std::vector<Column> parse_columns(const std::vector<std::string>& columns);
// The form in which names are compared: trimmed and in lower case.
std::string column_key(const std::string& name);

// Normalises a pair and adds it, or counts it as skipped.
void add_pair(Corpus& corpus, const std::string& source, const std::string& target);

Corpus parse_tsv(const std::string& file, const std::vector<std::string>& lines,
                 const std::vector<Column>& columns);
Corpus parse_csv(const std::string& file, const std::vector<std::string>& lines,
                 const std::vector<Column>& columns);
Corpus parse_json_lines(const std::string& file, const std::vector<std::string>& lines,
                        const std::vector<Column>& columns);

}  // namespace heed::detail
