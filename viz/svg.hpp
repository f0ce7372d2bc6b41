#pragma once

#include <string>
#include <string_view>

namespace heed::detail {

// A whole picture on white. Its font has a fixed pitch, so that svg_width() can be known.
std::string svg_picture(int width, int height, std::string_view elements);

// Users' text with its baseline at (x, y), or nothing if it is empty.
std::string svg_text(int x, int y, std::string_view text, std::string_view attributes = "");

int svg_width(std::string_view text);  // in pixels

}  // namespace heed::detail
