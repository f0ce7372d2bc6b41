#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "autograd/error.hpp"
#include "datasets/text_file.hpp"
#include "datasets/unicode.hpp"

namespace heed::detail {

// Calls read(line) for each line that is not blank. Whatever it throws gets the file and the line.
template <class Read>
void for_each_record(const std::filesystem::path& path, const TextOptions& options, Read read) {
  int number = 0;
  for (const std::string& line : read_data_lines(path, options)) {
    ++number;
    try {
      if (!normalize_text(line).empty()) read(line);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      fail("{}, line {}: {}", path.string(), number, error.what());
    }
  }
}

inline std::vector<std::string> split_at_tabs(std::string_view line) {
  std::vector<std::string> fields;
  for (std::size_t tab = 0; tab != line.npos; line.remove_prefix(tab + 1)) {
    tab = line.find('\t');
    fields.emplace_back(line.substr(0, tab));
  }
  return fields;
}

// The same, each normalised.
inline std::vector<std::string> tab_fields(std::string_view line) {
  std::vector<std::string> fields = split_at_tabs(line);
  for (std::string& field : fields) field = normalize_text(field);
  return fields;
}

// Normalised text as its first word and the rest. Either may be empty.
inline std::pair<std::string, std::string> first_word_and_rest(const std::string& text) {
  const std::u32string characters = code_points(text);
  const auto space = std::ranges::find_if(characters, is_space);
  return {to_utf8({characters.begin(), space}), normalize_text(to_utf8({space, characters.end()}))};
}

template <class Example>
std::vector<Example> at_least_one(std::vector<Example> examples,
                                  const std::filesystem::path& path) {
  if (examples.empty()) fail("{} holds no examples", path.string());
  return examples;
}

}  // namespace heed::detail
