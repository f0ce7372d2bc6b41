#include "datasets/table.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "autograd/error.hpp"
#include "datasets/csv.hpp"
#include "datasets/records.hpp"
#include "datasets/text_file.hpp"
#include "datasets/unicode.hpp"

namespace heed::detail {
namespace {

// Where the pairs are.
struct TableLayout {
  int header = -1;  // a row, or -1 for none
  std::vector<int> columns = {};
};

bool has_column_names(const std::vector<Column>& columns) {
  return columns[0].index < 0 || columns[1].index < 0;
}

bool cells_are_blank(const TableRow& row, std::size_t from = 0) {
  return std::all_of(row.begin() + std::min(from, row.size()), row.end(),
                     [](const std::string& cell) { return normalize_text(cell).empty(); });
}

// The header is the first row that holds the names.
std::optional<TableLayout> find_layout(const std::string& file, const Table& table,
                                       const std::vector<Column>& columns) {
  if (!has_column_names(columns)) return TableLayout{-1, {columns[0].index, columns[1].index}};
  for (int r = 0; r < static_cast<int>(table.rows.size()); ++r) {
    TableRow keys;
    for (const std::string& cell : table.rows[r]) keys.push_back(column_key(cell));
    TableLayout layout{.header = r};
    std::string repeated;
    for (const Column& column : columns) {
      auto found = std::find(keys.begin(), keys.end(), column.name);
      if (column.index >= 0) {
        layout.columns.push_back(column.index);
      } else if (found != keys.end()) {
        layout.columns.push_back(static_cast<int>(found - keys.begin()));
        if (std::count(found, keys.end(), column.name) > 1) repeated = column.name;
      }
    }
    if (layout.columns.size() < columns.size()) continue;
    if (!repeated.empty()) {
      fail("{}: two columns are called '{}'; give --columns as numbers", file, repeated);
    }
    return layout;
  }
  return std::nullopt;
}

[[noreturn]] void fail_without_header(const std::string& file, const std::vector<Column>& columns,
                                      const char* separators) {
  auto label = [](const Column& c) { return c.index < 0 ? c.name : std::to_string(c.index + 1); };
  fail("{}: no row names the columns '{}' and '{}', separated by {}", file, label(columns[0]),
       label(columns[1]), separators);
}

// Rows with text beyond `width` cells are skipped.
Corpus pairs_of_table(const Table& table, const TableLayout& layout, std::size_t width) {
  Corpus corpus;
  std::size_t source = layout.columns[0], target = layout.columns[1];
  for (int r = 0; r < static_cast<int>(table.rows.size()); ++r) {
    const TableRow& row = table.rows[r];
    if (r == layout.header) continue;
    if (cells_are_blank(row)) {
      ++corpus.skipped["blank"];
    } else if (r < layout.header) {
      ++corpus.skipped["above the header"];
    } else if (layout.header >= 0 && row == table.rows[layout.header]) {
      ++corpus.skipped["repeated header"];
    } else if (row.size() <= std::max(source, target)) {
      ++corpus.skipped["too few columns"];
    } else if (!cells_are_blank(row, width)) {
      ++corpus.skipped["too many columns"];
    } else {
      add_pair(corpus, row[source], row[target]);
    }
  }
  return corpus;
}

auto rows_with_two_cells(const Table& table) {
  return std::count_if(table.rows.begin(), table.rows.end(),
                       [](const TableRow& row) { return row.size() >= 2; });
}

// The commonest number of cells among the rows that have at least `least`.
std::size_t usual_row_width(const Table& table, std::size_t least) {
  std::map<std::size_t, int> counts = {{least, 0}};
  for (const TableRow& row : table.rows) {
    if (row.size() >= least) ++counts[row.size()];
  }
  auto rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(counts.begin(), counts.end(), rarer)->first;
}

}  // namespace

std::string column_key(const std::string& name) {
  return to_utf8(lower_case(code_points(normalize_text(name))));
}

std::vector<Column> parse_columns(const std::vector<std::string>& columns) {
  if (columns.empty()) return {{.index = 0}, {.index = 1}};
  if (columns.size() != 2) {
    fail("--columns takes two columns, the source and the target, but got {}", columns.size());
  }
  std::vector<Column> parsed;
  for (const std::string& column : columns) {
    std::string key = column_key(column);
    int number = 0;
    if (key.find_first_not_of("0123456789") != std::string::npos) {
      parsed.push_back({.name = key});
      continue;
    }
    std::from_chars(key.data(), key.data() + key.size(), number);
    if (number < 1) fail("--columns takes names, or numbers from 1, but got '{}'", key);
    parsed.push_back({.index = number - 1});
  }
  return parsed;
}

void add_pair(Corpus& corpus, const std::string& source, const std::string& target) {
  TextPair pair{normalize_text(source), normalize_text(target)};
  if (pair.source.empty()) {
    ++corpus.skipped[pair.target.empty() ? "blank" : "empty source"];
  } else if (pair.target.empty()) {
    ++corpus.skipped["empty target"];
  } else {
    corpus.pairs.push_back(std::move(pair));
  }
}

Corpus parse_tsv(const std::string& file, const std::vector<std::string>& lines,
                 const std::vector<Column>& columns) {
  Table table;
  for (const std::string& line : lines) table.rows.push_back(split_at_tabs(line));
  auto layout = find_layout(file, table, columns);
  if (!layout) fail_without_header(file, columns, "tabs and without quotes");
  return pairs_of_table(table, *layout, std::string::npos);
}

Corpus parse_csv(const std::string& file, const std::vector<std::string>& lines,
                 const std::vector<Column>& columns) {
  Table table = split_csv(lines, ','), other = split_csv(lines, ';');
  auto layout = find_layout(file, table, columns);
  if (!has_column_names(columns)) {
    if (rows_with_two_cells(other) > rows_with_two_cells(table)) {
      fail(
          "{}: the cells are separated by semicolons; name two columns of its header with "
          "--columns, or save it with commas",
          file);
    }
  } else if (auto other_layout = find_layout(file, other, columns);
             other_layout && (!layout || other_layout->header < layout->header)) {
    layout = other_layout;
    std::swap(table, other);
  }
  if (!layout || !has_column_names(columns)) {
    if (rows_with_two_cells(split_csv(lines, '\t')) > rows_with_two_cells(table)) {
      fail("{}: the cells are separated by tabs; save it with commas, or rename it to .tsv", file);
    }
  }
  if (table.broken_line > 0 && (layout || other.broken_line > 0)) {
    fail(
        "{}, line {}: a stray or unclosed quote; a CSV cell with quotes is written \"a \"\"b\"\"\"",
        file, table.broken_line);
  }
  if (!layout) fail_without_header(file, columns, "commas or semicolons");
  // In a row wider than the rest, an unquoted comma has probably cut a sentence in two.
  std::size_t needed = std::max(layout->columns[0], layout->columns[1]) + 1;
  if (layout->header >= 0) needed = std::max(needed, table.rows[layout->header].size());
  return pairs_of_table(table, *layout, usual_row_width(table, needed));
}

}  // namespace heed::detail
