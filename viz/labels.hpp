#pragma once

#include <string>
#include <string_view>

// Users' text in pictures. Text that is not UTF-8 is an error.

namespace heed::detail {

// Control characters, line breaks and invisible formatting become U+FFFD.
std::string printable_text(std::string_view text);
// The terminal columns that printable_text() takes: two for a Chinese character, none for an
// accent.
int printed_width(std::string_view text);

bool has_wide_character(std::string_view text);
// printable_text(), safe inside an XML element or attribute.
std::string xml_text(std::string_view text);

}  // namespace heed::detail
