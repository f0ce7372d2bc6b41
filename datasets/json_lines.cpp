#include <algorithm>
#include <nlohmann/json.hpp>

#include "autograd/error.hpp"
#include "datasets/table.hpp"
#include "datasets/text_file.hpp"

namespace heed::detail {
namespace {

struct JsonField {
  std::string key, text;
};

// The values of a record in order, with those of {"translation": {"en": ..., "de": ...}} in place.
// An array's keys are its positions.
std::vector<JsonField> fields_of_record(const nlohmann::ordered_json& record) {
  auto field = [](const auto& item) {
    const nlohmann::ordered_json& value = item.value();
    std::string text = value.is_number() || value.is_boolean() ? value.dump() : "";
    return JsonField{column_key(item.key()), value.is_string() ? value.get<std::string>() : text};
  };
  std::vector<JsonField> fields;
  for (const auto& item : record.items()) {
    if (item.value().is_object()) {
      for (const auto& inner : item.value().items()) fields.push_back(field(inner));
    } else {
      fields.push_back(field(item));
    }
  }
  return fields;
}

}  // namespace

Corpus parse_json_lines(const std::string& file, const std::vector<std::string>& lines,
                        const std::vector<Column>& columns) {
  Corpus corpus;
  std::vector<Column> wanted = columns;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (normalize_text(lines[i]).empty()) {
      ++corpus.skipped["blank"];
      continue;
    }
    // An ordered object copies its values, recursively, as it grows: so nesting has a limit.
    auto limit_depth = [&](int depth, auto, auto&) {
      if (depth > 64) fail("{}, line {}: nested deeper than the limit of 64", file, i + 1);
      return true;
    };
    auto record = nlohmann::ordered_json::parse(lines[i], limit_depth, false);
    if (!record.is_structured()) {
      fail("{}, line {}: not a JSON object or array on one line", file, i + 1);
    }
    std::vector<JsonField> fields = fields_of_record(record);
    std::vector<std::string> texts;
    for (Column& column : wanted) {
      // A number picks its key once, since later records may order their keys differently.
      if (column.index >= 0 && column.index < static_cast<int>(fields.size())) {
        column = {.name = fields[column.index].key};
      }
      auto matches = [&](const JsonField& f) { return column.index < 0 && f.key == column.name; };
      auto found = std::find_if(fields.begin(), fields.end(), matches);
      if (std::count_if(found, fields.end(), matches) > 1) {
        fail("{}, line {}: two keys are called '{}'", file, i + 1, column.name);
      }
      if (found != fields.end()) texts.push_back(found->text);
    }
    if (texts.size() == 2) {
      add_pair(corpus, texts[0], texts[1]);
    } else {
      ++corpus.skipped["missing key"];
    }
  }
  return corpus;
}

}  // namespace heed::detail
