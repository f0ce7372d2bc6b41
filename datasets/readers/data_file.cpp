#include "datasets/readers/data_file.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/text/foreign_formats.hpp"
#include "datasets/text/line_splitter.hpp"
#include "datasets/text/unicode.hpp"

namespace heed::detail {
namespace {

// ".csv" for pairs.csv, PAIRS.CSV and pairs.csv.gz.
std::string data_extension(const std::filesystem::path& path) {
  std::filesystem::path name = to_utf8(lower_case(code_points(path.filename().string())));
  for (const char* compressed : {".zip", ".gz", ".xz", ".bz2", ".zst"}) {
    if (name.extension() == compressed) name = name.stem();
  }
  return name.extension().string();
}

DataFormat format_of_extension(const std::string& extension) {
  if (extension == ".csv") return DataFormat::csv;
  if (extension == ".tsv") return DataFormat::tsv;
  const bool json = extension == ".json" || extension == ".jsonl" || extension == ".ndjson";
  return json ? DataFormat::json : DataFormat::automatic;
}

// Whether the text opens a JSON record. "[laughs]" does not, nor JSON in the first cell of a TSV.
bool starts_json_record(const std::vector<std::string>& lines) {
  std::string opening;
  for (const std::string& line : lines) {
    const std::size_t first = line.find_first_not_of(" \t"), last = line.find_last_not_of(" \t");
    if (first == std::string::npos) continue;
    if (opening.empty() && line.find('\t', first) < last) return false;
    for (const char c : std::string_view(line).substr(first, 64)) {
      if (c != ' ' && c != '\t') opening += c;
    }
    if (opening.size() >= 3) break;
  }
  return opening.starts_with("{\"") || opening.starts_with("[{") || opening.starts_with("[\"") ||
         opening.starts_with("[[\"") || opening.starts_with("[[{");
}

// LineReader ends lines at CR only in a text that has no line feeds.
bool mixes_line_ends(const std::vector<std::string>& lines) {
  std::ptrdiff_t returns = 0;
  for (std::string_view line : lines) {
    while (line.ends_with('\r')) line.remove_suffix(1);
    returns += std::ranges::count(line, '\r');
  }
  return returns > std::ssize(lines);
}

}  // namespace

DataFile read_data_file(const std::filesystem::path& path, const TextOptions& options) {
  const std::string extension = data_extension(path);
  for (const char* workbook : {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"}) {
    if (extension == workbook && options.format == DataFormat::automatic) {
      fail("{} is a workbook; save it as CSV UTF-8 and give that file", path.string());
    }
  }
  const bool any_text = options.format == DataFormat::lines || options.format == DataFormat::tsv;
  LineSplitter splitter(path, options.encoding, true);
  DataFile file{.name = splitter.bytes().name(), .format = options.format};
  while (std::optional<std::string> line = splitter.next_unchecked()) {
    if (file.lines.empty() && !any_text) refuse_markup_format(file.name, *line);
    splitter.check(*line);
    // Files that were joined bring their byte-order marks with them.
    if (line->starts_with("\uFEFF")) line->erase(0, 3);
    file.lines.push_back(std::move(*line));
  }

  if (file.format == DataFormat::automatic) {
    const std::string member = splitter.bytes().member_name();
    file.format = format_of_extension(member.empty() ? extension : data_extension(member));
  }
  if (file.format == DataFormat::automatic && starts_json_record(file.lines)) {
    file.format = DataFormat::json;
  }
  if (file.format == DataFormat::json) return file;
  if (!file.lines.empty() && file.lines[0].size() > max_line_bytes) {
    fail("{}, line 1: longer than the limit of {} bytes", file.name, max_line_bytes);
  }
  if (file.format != DataFormat::csv && mixes_line_ends(file.lines)) {
    fail("{}: most of its lines end in CR alone, but some in LF; save it with one kind", file.name);
  }
  return file;
}

void refuse_repeated_standard_input(const std::vector<std::filesystem::path>& paths) {
  if (std::ranges::count(paths, std::filesystem::path("-")) > 1) {
    fail("\"-\" is given twice, but standard input can be read only once");
  }
}

}  // namespace heed::detail
