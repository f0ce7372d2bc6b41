#pragma once

#include <string>
#include <vector>

#include "datasets/readers/csv.hpp"

// Tells the names of columns from their contents.

namespace heed::detail {

// The form in which names are compared: trimmed and in lower case.
std::string column_key(const std::string& name);
TableRow column_keys(const TableRow& names);

// Digits, perhaps with a sign and with points or commas.
bool is_number_cell(const std::string& cell);

// "id", "pair_id", "index", and the empty name that pandas gives its index.
bool is_identifier_name(const std::string& key);

// Whether each cell is short, and does not end as a sentence does.
bool could_be_header(const TableRow& row);

// Whether the row could be a header, and either two of its cells are usual names of columns, such
// as "source", "en" or "German", or one stands above a column of numbers.
bool looks_like_header(const TableRow& row, const std::vector<TableRow>& below);

}  // namespace heed::detail
