#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "models/translator.hpp"

namespace heed::cli {

// The file of --attention: each line's alignment for FILE.svg, or every layer and head for
// FILE.html and FILE.json.
class AttentionFile {
 public:
  // A path that cannot be written is an error now, rather than after all the work.
  explicit AttentionFile(std::filesystem::path path);

  void add(std::int64_t line, const std::string& text, const Translation& translation);
  void write() const;

 private:
  void count(std::int64_t line, const AttentionMap& map, std::size_t limit);

  std::filesystem::path path_;
  std::vector<AttentionMap> alignments_;
  std::vector<AttentionExample> examples_;
  std::string json_items_;
  std::size_t weights_ = 0;
};

}  // namespace heed::cli
