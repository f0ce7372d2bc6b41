#include "nn/near_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

namespace heed {
namespace {

// The fewest insertions, deletions and substitutions that turn a into b.
int name_edits(std::string_view a, std::string_view b) {
  std::vector<int> row(b.size() + 1);  // from the part of a read so far to each prefix of b
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const int substituted = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({substituted, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

// A name that lacks only its beginning, such as "linear1" for "layers.0.linear1", is the nearest.
std::string detail::near_names(const std::string& name, std::vector<std::string> known) {
  const std::string_view start = std::string_view(name).substr(0, 200);
  std::vector<std::pair<int, std::size_t>> ranked;  // distance, index
  ranked.reserve(known.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    ranked.emplace_back(known[i].ends_with(name) ? 0 : name_edits(start, known[i]), i);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> nearest(std::min<std::size_t>(3, ranked.size()));
  for (std::size_t i = 0; i < nearest.size(); ++i) nearest[i] = std::move(known[ranked[i].second]);
  return fmt::format("\"{}\"", fmt::join(nearest, "\", \""));
}

}  // namespace heed
