#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heed::detail::pipeline {

// A search from each position of a text can take this many steps, so it bounds the time per byte.
inline constexpr std::size_t max_searched_token_bytes = 256;

// Finds the tokens with which a text begins. They are sorted, so those that share a prefix are
// neighbours, and each further byte of the text narrows the range.
class PrefixIndex {
 public:
  using Entry = std::pair<std::string, int>;  // a token that is not empty, and its value

  PrefixIndex() = default;
  explicit PrefixIndex(std::vector<Entry> entries);  // of equal tokens, it keeps the first

  // Calls visit(length, value) for each, shortest first.
  template <class Visit>
  void for_each_prefix(std::string_view text, const Visit& visit) const {
    std::span<const Entry> range = entries_;
    for (std::size_t at = 0; at < text.size() && !range.empty(); ++at) {
      const auto byte = static_cast<unsigned char>(text[at]);
      const auto byte_of = [at](const Entry& e) { return static_cast<unsigned char>(e.first[at]); };
      range = {std::ranges::lower_bound(range, byte, {}, byte_of),
               std::ranges::upper_bound(range, byte, {}, byte_of)};
      if (range.empty() || range.front().first.size() > at + 1) continue;
      visit(at + 1, range.front().second);
      range = range.subspan(1);
    }
  }

  bool empty() const { return entries_.empty(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace heed::detail::pipeline
