#pragma once

#include <string>
#include <string_view>

namespace heed::detail {

// A whole page around `body`. It loads nothing from anywhere, and tells the browser to allow none.
std::string html_page(std::string_view title, std::string_view style, std::string_view body);

}  // namespace heed::detail
