#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/text/text_file.hpp"

namespace heed::detail {

using DataFormat = TextOptions::Format;

// A file of data, read whole.
struct DataFile {
  std::string name = {};  // for messages
  std::vector<std::string> lines = {};
  // As the user gave it, or as the extension tells it, or JSON by its content. Else `automatic`.
  DataFormat format = DataFormat::automatic;
};

// It refuses what would be misread, such as a workbook or XML.
DataFile read_data_file(const std::filesystem::path& path, const TextOptions& options);

// A second reader of standard input would find it empty.
void refuse_repeated_standard_input(const std::vector<std::filesystem::path>& paths);

}  // namespace heed::detail
