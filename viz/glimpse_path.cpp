#include "viz/glimpse_path.hpp"

#include <algorithm>

#include "autograd/error.hpp"
#include "viz/svg.hpp"

namespace heed {
namespace {

constexpr int pixel_side = 5;

std::string glimpse_panel(const GlimpsePath& path, int height) {
  std::string svg = detail::svg_text(0, -8, path.title, "font-weight=\"bold\"");
  svg += fmt::format(
      "<g transform=\"scale({})\">\n<rect width=\"{}\" height=\"{}\" fill=\"#f2f2f2\"/>\n",
      pixel_side, path.width, height);
  for (std::size_t i = 0; i < path.pixels.size(); ++i) {
    if (!(path.pixels[i] > 0.02F)) continue;
    svg += fmt::format("<path d=\"M{} {}h1v1h-1z\" opacity=\"{:.2f}\"/>\n", i % path.width,
                       i / path.width, path.pixels[i]);
  }
  std::string line, numbers;
  for (std::size_t t = 0; t < path.x.size(); ++t) {
    const double left = path.x[t] - path.patch / 2.0, top = path.y[t] - path.patch / 2.0;
    line += fmt::format("{}{:.1f} {:.1f}", t == 0 ? 'M' : 'L', path.x[t], path.y[t]);
    svg += fmt::format(
        "<path d=\"M{0:.1f} {1:.1f}h{2}v{2}h-{2}z\" fill=\"none\" stroke=\"#d55e00\" "
        "stroke-width=\"0.3\"/>\n",
        left, top, path.patch);
    numbers += fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\" fill=\"#d55e00\">{}</text>\n",
                           left * pixel_side + 9.0 * static_cast<double>(t % 4),
                           top * pixel_side - 3, t + 1);
  }
  return fmt::format(
      "{}<path d=\"{}\" fill=\"none\" stroke=\"#0072b2\" stroke-width=\"0.3\"/>\n</g>\n{}", svg,
      line, numbers);
}

}  // namespace

std::string to_svg(const std::vector<GlimpsePath>& paths) {
  constexpr int margin = 28;
  std::string panels;
  int x = margin, tallest = 0;
  for (const GlimpsePath& path : paths) {
    if (path.width < 1 || path.pixels.size() % path.width != 0 || path.x.size() != path.y.size()) {
      detail::fail("glimpse path: {} pixels in rows of {}, with {} x and {} y", path.pixels.size(),
                   path.width, path.x.size(), path.y.size());
    }
    const int height = static_cast<int>(path.pixels.size()) / path.width;
    panels += fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", x, margin,
                          glimpse_panel(path, height));
    x += std::max(path.width * pixel_side, detail::svg_width(path.title)) + margin;
    tallest = std::max(tallest, height * pixel_side);
  }
  return detail::svg_picture(x, tallest + 2 * margin, panels);
}

}  // namespace heed
