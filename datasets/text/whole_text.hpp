#pragma once

#include <filesystem>
#include <string>

#include "datasets/text/text_file.hpp"

namespace heed {

// All of a plain or compressed text as UTF-8, with its white space and line ends exactly as they
// are. Only a leading byte-order mark is dropped. The path "-" is standard input. More than 1 GiB
// is an error, and so is what is not valid text, by its line.
std::string read_whole_text(const std::filesystem::path& path, const TextOptions& options = {});

}  // namespace heed
