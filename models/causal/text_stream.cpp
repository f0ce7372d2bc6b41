#include "models/causal/text_stream.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "datasets/text/unicode.hpp"

namespace heed::detail {
namespace {

// The bytes at the end that start a character without completing it.
std::size_t unfinished_character_bytes(std::string_view bytes) {
  for (int count = 1; count <= 3 && count <= std::ssize(bytes); ++count) {
    // 10xxxxxx continues a character, 110xxxxx starts one of two bytes, 1110xxxx three, and so on.
    const int ones = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - count]));
    if (ones != 1) return ones > count ? count : 0;
  }
  return 0;
}

// The length of the longest end of `bytes` that `stop` starts with.
std::size_t overlap_with_stop(std::string_view bytes, std::string_view stop) {
  std::size_t count = std::min(bytes.size(), stop.size());
  while (!bytes.ends_with(stop.substr(0, count))) --count;
  return count;
}

}  // namespace

TextStream::TextStream(std::vector<std::string> stops) : stops_(std::move(stops)) {}

std::string TextStream::add(std::string_view bytes) {
  if (stopped_) return {};
  held_ += bytes;
  std::size_t first_stop = std::string::npos, undecided = unfinished_character_bytes(held_);
  for (const std::string& stop : stops_) {
    first_stop = std::min(first_stop, held_.find(stop));
    undecided = std::max(undecided, overlap_with_stop(held_, stop));
  }
  if (first_stop == std::string::npos) return release(held_.size() - undecided);
  stopped_ = true;
  held_.resize(first_stop);
  return finish();
}

std::string TextStream::finish() { return release(held_.size()); }

std::string TextStream::release(std::size_t count) {
  std::string text = to_utf8(code_points(std::string_view(held_).substr(0, count)));
  held_.erase(0, count);
  return text;
}

}  // namespace heed::detail
