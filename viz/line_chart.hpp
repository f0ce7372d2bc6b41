#pragma once

#include <string>
#include <vector>

namespace heed {

struct Curve {
  std::string name = {};
  std::vector<double> x = {};
  std::vector<double> y = {};

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

struct LineChart {
  std::string title = {};
  std::string x_label = {};
  std::string y_label = {};
  std::vector<Curve> curves = {};
  bool log_y = false;
};

// A point that cannot be drawn (NaN, infinite, or not positive on a log scale) leaves a gap.
std::string to_svg(const LineChart& chart);

}  // namespace heed
