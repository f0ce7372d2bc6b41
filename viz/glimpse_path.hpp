#pragma once

#include <string>
#include <vector>

namespace heed {

// Where a model looked in a grey image.
struct GlimpsePath {
  int width = 0;
  std::vector<float> pixels = {};  // row by row, from 0 (white) to 1 (black)
  int patch = 0;                   // the side of a glimpse
  std::vector<double> x = {};      // the centre of each, in pixels
  std::vector<double> y = {};
  std::string title = {};
};

// The images side by side, each with its numbered glimpses.
std::string to_svg(const std::vector<GlimpsePath>& paths);

}  // namespace heed
