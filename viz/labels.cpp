#include "viz/labels.hpp"

#include <utf8proc.h>

#include "autograd/error.hpp"

namespace heed::detail {
namespace {

bool is_printable(utf8proc_int32_t code) {
  if (code == 0x200C || code == 0x200D) return true;   // joiners, which some scripts spell with
  if (code == 0xFFFE || code == 0xFFFF) return false;  // not allowed in XML
  const utf8proc_category_t category = utf8proc_category(code);
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
         category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

struct PrintedLabel {
  std::string text;
  int width = 0;
  bool has_wide = false;
};

PrintedLabel print_label(std::string_view text) {
  PrintedLabel label;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        static_cast<utf8proc_ssize_t>(text.size()), &code);
    if (bytes < 0) fail("a label is not valid UTF-8");
    label.text += is_printable(code) ? text.substr(0, bytes) : "\uFFFD";
    label.width += is_printable(code) ? utf8proc_charwidth(code) : 1;
    label.has_wide = label.has_wide || utf8proc_charwidth(code) > 1;
    text.remove_prefix(bytes);
  }
  return label;
}

}  // namespace

std::string printable_text(std::string_view text) { return print_label(text).text; }

int printed_width(std::string_view text) { return print_label(text).width; }

bool has_wide_character(std::string_view text) { return print_label(text).has_wide; }

std::string xml_text(std::string_view text) {
  std::string result;
  for (char c : printable_text(text)) {
    if (std::string_view("<>&\"'").find(c) == std::string_view::npos) {
      result += c;
    } else {
      result += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return result;
}

}  // namespace heed::detail
