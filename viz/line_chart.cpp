#include "viz/line_chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "autograd/error.hpp"
#include "viz/labels.hpp"
#include "viz/svg.hpp"

namespace heed {
namespace {

// The plotting area, in pixels.
constexpr int plot_left = 72, plot_top = 40, plot_width = 440, plot_height = 260;

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array curve_colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000"};

// Covers some values with a few round ticks.
struct Axis {
  double first = 0, step = 1;
  int steps = 1;

  Axis(const std::vector<double>& values, double least_step) {
    if (values.empty()) return;
    const auto [low, high] = std::ranges::minmax(values);
    const double span = high - low > 1e-9 * std::abs(high) ? high - low : std::abs(high) + 1;
    const double rough = std::max(span / 7, least_step);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    for (double multiple : {10, 5, 2, 1}) {
      if (multiple * power >= rough) step = multiple * power;
    }
    first = std::floor(low / step + 1e-9) * step;
    steps = std::max(1, static_cast<int>(std::ceil((high - first) / step - 1e-9)));
  }

  double tick(int i) const { return std::round(first / step + i) * step + 0.0; }  // never -0
  double share(double value) const { return (value - first) / (step * steps); }
};

bool is_drawable(double x, double y) { return std::abs(x) < 1e100 && std::abs(y) < 1e100; }

std::string chart_frame(const LineChart& chart, const Axis& x, const Axis& y) {
  using detail::svg_text;
  constexpr int bottom = plot_top + plot_height;
  std::string svg = svg_text(plot_left, 24, chart.title, "font-weight=\"bold\"");
  for (int i = 0; i <= y.steps; ++i) {
    const int at = bottom - plot_height * i / y.steps;
    const double value = chart.log_y ? std::pow(10, y.tick(i)) : y.tick(i);
    svg += fmt::format("<path d=\"M{} {}h{}\" stroke=\"#ddd\"/>\n", plot_left, at, plot_width);
    svg += svg_text(plot_left - 6, at + 4, fmt::format("{:g}", value), "text-anchor=\"end\"");
  }
  const char* centred = "text-anchor=\"middle\"";
  for (int i = 0; i <= x.steps; ++i) {
    const int at = plot_left + plot_width * i / x.steps;
    svg += fmt::format("<path d=\"M{} {}v5\" stroke=\"#999\"/>\n", at, bottom);
    svg += svg_text(at, bottom + 20, fmt::format("{:g}", x.tick(i)), centred);
  }
  svg += svg_text(plot_left + plot_width / 2, bottom + 42, chart.x_label, centred);
  return svg + svg_text(-(plot_top + plot_height / 2), 16, chart.y_label,
                        "text-anchor=\"middle\" transform=\"rotate(-90)\"");
}

std::string curve_path(const Curve& curve, const Axis& x, const Axis& y) {
  std::string line, dots;
  bool pen_down = false;
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    if (!is_drawable(curve.x[i], curve.y[i])) {
      pen_down = false;
      continue;
    }
    const std::string point =
        fmt::format("{:.1f} {:.1f}", plot_left + plot_width * x.share(curve.x[i]),
                    plot_top + plot_height * (1 - y.share(curve.y[i])));
    line += (pen_down ? "L" : "M") + point;
    if (curve.x.size() <= 25) dots += "M" + point + "h0";
    pen_down = true;
  }
  return fmt::format(R"(<path d="{}"/><path d="{}" stroke-width="6"/>)", line, dots);
}

}  // namespace

std::string to_svg(const LineChart& chart) {
  std::vector<Curve> curves = chart.curves;
  std::vector<double> xs, ys;
  for (Curve& curve : curves) {
    if (curve.x.size() != curve.y.size()) {
      detail::fail("line chart: curve \"{}\" has {} x and {} y", curve.name, curve.x.size(),
                   curve.y.size());
    }
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      if (chart.log_y) curve.y[i] = std::log10(curve.y[i]);
      if (!is_drawable(curve.x[i], curve.y[i])) continue;
      xs.push_back(curve.x[i]);
      ys.push_back(curve.y[i]);
    }
  }
  const bool whole = std::ranges::all_of(xs, [](double x) { return x == std::round(x); });
  const Axis x(xs, whole ? 1 : 1e-100), y(ys, chart.log_y ? 1 : 1e-100);

  std::string svg = chart_frame(chart, x, y);
  const int legend_left = plot_left + plot_width + 20;
  int width = std::max(legend_left + 10, plot_left + detail::svg_width(chart.title));
  int legend_y = plot_top + 8;
  for (std::size_t i = 0; i < curves.size(); ++i, legend_y += 22) {
    const bool named = !curves[i].name.empty();
    svg += fmt::format(
        "<g fill=\"none\" stroke=\"{}\" stroke-width=\"2\" stroke-linecap=\"round\"{}>{}"
        "<path d=\"{}\"/></g>\n",
        curve_colours[i % curve_colours.size()],
        i < curve_colours.size() ? "" : " stroke-dasharray=\"4\"", curve_path(curves[i], x, y),
        named ? fmt::format("M{} {}h20", legend_left, legend_y) : "");
    svg += detail::svg_text(legend_left + 28, legend_y + 4, curves[i].name);
    if (named) width = std::max(width, legend_left + 36 + detail::svg_width(curves[i].name));
  }
  return detail::svg_picture(width, std::max(plot_top + plot_height + 56, legend_y), svg);
}

}  // namespace heed
