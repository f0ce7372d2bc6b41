#include "viz/attention_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "autograd/error.hpp"
#include "viz/labels.hpp"

namespace heed {
namespace {

void check_attention_map(const AttentionMap& map) {
  if (map.weights.size() != map.queries.size() * map.keys.size()) {
    detail::fail("attention map: {} weights do not fill {} queries by {} keys", map.weights.size(),
                 map.queries.size(), map.keys.size());
  }
  for (float weight : map.weights) {
    if (!std::isfinite(weight)) detail::fail("attention map: a weight is {}", weight);
  }
}

float map_weight(const AttentionMap& map, std::size_t query, std::size_t key) {
  return map.weights[query * map.keys.size() + key];
}

int widest_label(const std::vector<std::string>& labels) {
  int width = 0;
  for (const std::string& label : labels) width = std::max(width, detail::printed_width(label));
  return width;
}

// Two columns wide, which is about square.
std::string terminal_cell(float weight, bool colour) {
  weight = std::clamp(weight, 0.0F, 1.0F);
  if (colour) {
    // From black through blue to white, in the 256-colour palette.
    constexpr std::array ramp = {16, 17, 18, 19, 26, 33, 39, 45, 87, 159, 231};
    return fmt::format("\x1b[48;5;{}m  \x1b[0m", ramp[std::lround(weight * (ramp.size() - 1))]);
  }
  constexpr std::array shades = {"· ", "░░", "▒▒", "▓▓", "██"};
  return shades[std::lround(weight * (shades.size() - 1))];
}

// Each key's label starts above its column, and a line leads down from it:
//
//   the
//   │ dog
//   │ │ sleeps
std::string terminal_header(const std::vector<std::string>& keys, int margin) {
  std::string text, lead(margin, ' ');
  for (const std::string& key : keys) {
    text += lead + detail::printable_text(key) + '\n';
    lead += "│ ";
  }
  return text;
}

struct SvgPanel {
  std::string elements;
  int width = 0, height = 0;
};

SvgPanel attention_panel(const AttentionMap& map) {
  constexpr int cell = 22, letter = 8, gap = 6, title_height = 24;  // in pixels
  const int rows = static_cast<int>(map.queries.size()),
            columns = static_cast<int>(map.keys.size());
  const int left = widest_label(map.queries) * letter + gap;
  const int top = (map.title.empty() ? 0 : title_height) + widest_label(map.keys) * letter + gap;

  std::string svg;
  if (!map.title.empty()) {
    svg +=
        fmt::format("<text y=\"13\" font-weight=\"bold\">{}</text>\n", detail::xml_text(map.title));
  }
  for (int k = 0; k < columns; ++k) {
    svg += fmt::format("<text transform=\"translate({} {}) rotate(-90)\">{}</text>\n",
                       left + k * cell + 15, top - gap, detail::xml_text(map.keys[k]));
  }
  for (int q = 0; q < rows; ++q) {
    svg += fmt::format("<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{}</text>\n", left - gap,
                       top + q * cell + 15, detail::xml_text(map.queries[q]));
    for (int k = 0; k < columns; ++k) {
      const float weight = map_weight(map, q, k);
      if (weight < 0.005F) continue;  // too faint to see
      svg += fmt::format(
          "<rect x=\"{0}\" y=\"{1}\" width=\"{2}\" height=\"{2}\" fill=\"#08459c\" "
          "fill-opacity=\"{3:.3f}\"><title>{4:.3f}</title></rect>\n",
          left + k * cell, top + q * cell, cell, std::min(weight, 1.0F), weight);
    }
  }
  svg += fmt::format(
      "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"none\" stroke=\"#999\"/>\n", left,
      top, columns * cell, rows * cell);
  return {svg, std::max(left + columns * cell, detail::printed_width(map.title) * letter),
          top + rows * cell};
}

}  // namespace

std::string to_terminal(const AttentionMap& map, const TerminalOptions& options) {
  check_attention_map(map);
  const int width = widest_label(map.queries);
  std::string text = map.title.empty() ? "" : detail::printable_text(map.title) + '\n';
  text += terminal_header(map.keys, width + 1);
  for (std::size_t q = 0; q < map.queries.size(); ++q) {
    text.append(width - detail::printed_width(map.queries[q]), ' ');
    text += detail::printable_text(map.queries[q]) + ' ';
    for (std::size_t k = 0; k < map.keys.size(); ++k) {
      text += terminal_cell(map_weight(map, q, k), options.colour);
    }
    text += '\n';
  }
  return text;
}

std::string to_svg(const std::vector<AttentionMap>& maps) {
  constexpr int margin = 16;
  std::string panels;
  int width = 0, y = margin;
  for (const AttentionMap& map : maps) {
    check_attention_map(map);
    const SvgPanel panel = attention_panel(map);
    panels +=
        fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", margin, y, panel.elements);
    width = std::max(width, panel.width);
    y += panel.height + margin;
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"monospace\" font-size=\"13\">\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n{2}</svg>\n",
      width + 2 * margin, y, panels);
}

std::string to_json(const AttentionMap& map) {
  check_attention_map(map);
  std::vector<std::vector<double>> rows(map.queries.size());
  for (std::size_t q = 0; q < rows.size(); ++q) {
    for (std::size_t k = 0; k < map.keys.size(); ++k) {
      rows[q].push_back(std::round(map_weight(map, q, k) * 1e6) / 1e6);
    }
  }
  const nlohmann::ordered_json json = {
      {"title", map.title}, {"queries", map.queries}, {"keys", map.keys}, {"weights", rows}};
  try {
    return json.dump();
  } catch (const nlohmann::json::type_error&) {
    detail::fail("a label is not valid UTF-8");
  }
}

}  // namespace heed
