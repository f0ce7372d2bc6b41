#include "viz/svg.hpp"

#include <fmt/format.h>

#include "viz/labels.hpp"

namespace heed::detail {

std::string svg_picture(int width, int height, std::string_view elements) {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"monospace\" font-size=\"13\">\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n{2}</svg>\n",
      width, height, elements);
}

std::string svg_text(int x, int y, std::string_view text, std::string_view attributes) {
  if (text.empty()) return {};
  return fmt::format("<text x=\"{}\" y=\"{}\"{}{}>{}</text>\n", x, y, attributes.empty() ? "" : " ",
                     attributes, xml_text(text));
}

int svg_width(std::string_view text) { return 8 * printed_width(text); }

}  // namespace heed::detail
