#include "datasets/readers/column_names.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include "datasets/readers/records.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/text/unicode.hpp"

namespace heed::detail {
namespace {

// Names of columns, then languages by their codes, in English, and in their own words.
constexpr std::string_view usual_column_words =
    " id idx index source src target tgt trg input inputs output outputs text sentence sentences"
    " translation translated original question answer prompt response reply completion instruction"
    " query context summary article document label labels class category sentiment review content"
    " reference hypothesis premise lang language word words phrase term column col"
    " ar bg bn ca cs da de el en es et fa fi fr he hi hr hu it ja ko lt lv nl no pl pt ro ru sk sl"
    " sr sv sw ta th tr uk ur vi zh ara ces cmn deu eng fra fre ger hin ita jpn kor nld pol por rus"
    " spa tur ukr zho"
    " arabic bengali chinese czech danish dutch english finnish french german greek hebrew hindi"
    " hungarian indonesian italian japanese korean norwegian persian polish portuguese romanian"
    " russian spanish swahili swedish tamil thai turkish ukrainian urdu vietnamese"
    " deutsch español français italiano nederlands polski português русский 中文 日本語 한국어 ";

// A usual word, or two joined as in "source_text" or "English sentence", or a code such as "en-US".
bool is_usual_column_name(std::string key) {
  while (!key.empty() && std::string_view("0123456789_ ").find(key.back()) != std::string::npos) {
    key.pop_back();
  }
  const auto usual = [](const std::string& word) {
    return !word.empty() && word.find(' ') == std::string::npos &&
           usual_column_words.find(' ' + word + ' ') != std::string_view::npos;
  };
  const std::size_t joint = key.find_first_of(" _-.");
  if (joint == std::string::npos) return usual(key);
  const std::string first = key.substr(0, joint), second = key.substr(joint + 1);
  // "hi hi" and "no es" are phrases, though each of their words is a language's code.
  if (key[joint] == ' ') return usual(first) && usual(second) && second.size() > 3;
  return usual(first) && (usual(second) || second.size() == 2 || second.size() == 4);
}

bool names_column_of_numbers(const TableRow& row, std::size_t column,
                             const std::vector<TableRow>& below) {
  // Only pandas' index has no name.
  if (is_blank_text(row[column]) ? column > 0 || row.size() < 3 : is_number_cell(row[column])) {
    return false;
  }
  return below.size() >= 2 && std::ranges::all_of(below, [&](const TableRow& other) {
           return column < other.size() && is_number_cell(other[column]);
         });
}

}  // namespace

std::string column_key(const std::string& name) {
  return to_utf8(lower_case(code_points(normalize_text(name))));
}

TableRow column_keys(const TableRow& names) {
  TableRow keys(names.size());
  std::ranges::transform(names, keys.begin(), column_key);
  return keys;
}

bool is_number_cell(const std::string& cell) {
  const std::size_t first = cell.find_first_not_of(" +-");
  if (first == std::string::npos) return false;
  const std::size_t other = cell.find_first_not_of("0123456789.,", first);
  return cell.find_first_of("0123456789") < other &&
         cell.find_first_not_of(' ', other) == std::string::npos;
}

bool is_identifier_name(const std::string& key) {
  return key.empty() || key == "id" || key == "idx" || key == "index" || key == "uuid" ||
         key == "guid" || key.starts_with("unnamed: ") || key.ends_with("_id") ||
         key.ends_with(".id") || key.ends_with(" id");
}

bool could_be_header(const TableRow& row) {
  return std::ranges::all_of(row, [](const std::string& cell) {
    const std::u32string text = code_points(normalize_text(cell));
    return text.empty() || (text.size() <= 40 && split_at_spaces(text).size() <= 3 &&
                            std::u32string_view(U".!?…。！？\"").find(text.back()) == text.npos);
  });
}

bool looks_like_header(const TableRow& row, const std::vector<TableRow>& below) {
  if (!could_be_header(row)) return false;
  std::set<std::string> usual;
  for (std::size_t c = 0; c < row.size(); ++c) {
    if (names_column_of_numbers(row, c, below)) return true;
    if (const std::string key = column_key(row[c]); is_usual_column_name(key)) usual.insert(key);
  }
  return usual.size() >= 2;
}

}  // namespace heed::detail
