#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "datasets/readers/data_file.hpp"
#include "datasets/readers/records.hpp"

namespace heed::detail {

using JsonRecord = nlohmann::ordered_json;

// Calls read() for each record, which is an object or an array. They stand one after another, on
// one line each or on several; or the file is one array of them, which may be wrapped as
// {"data": [...]}. Whatever read() throws gets the file and the place.
// Returns the number of blank lines between records.
int for_each_json_record(const DataFile& file,
                         const std::function<void(const JsonRecord&, RecordPlace)>& read);

}  // namespace heed::detail
