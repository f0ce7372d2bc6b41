#pragma once

#include <string>
#include <string_view>

// Formats that people may take for text, refused by name with advice on how to convert them.

namespace heed::detail {

// Parquet, Arrow, tar and the like. `start` is the file's first bytes, after decompression.
void refuse_binary_format(const std::string& name, std::string_view start);

// TMX, other XML, RTF and Git LFS pointers, which are text but hold no rows of data.
void refuse_markup_format(const std::string& name, std::string_view first_line);

}  // namespace heed::detail
