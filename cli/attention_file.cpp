#include "cli/attention_file.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "datasets/text_file.hpp"
#include "nn/atomic_file.hpp"

namespace heed::cli {
namespace {

// The file is held in memory until it is complete.
constexpr std::size_t max_svg_weights = 5'000'000, max_html_weights = 20'000'000,
                      max_json_weights = 50'000'000;

}  // namespace

AttentionFile::AttentionFile(std::filesystem::path path) : path_(std::move(path)) {
  if (access((std::filesystem::absolute(path_).parent_path() / ".").c_str(), W_OK) != 0) {
    detail::fail("cannot write {}: {}", path_.string(), std::strerror(errno));
  }
}

void AttentionFile::add(std::int64_t line, const std::string& text,
                        const Translation& translation) {
  if (translation.attention.empty()) return;  // a blank line
  if (path_.extension() == ".svg") {
    count(line, translation.alignment, max_svg_weights);
    alignments_.push_back(translation.alignment);
    alignments_.back().title = fmt::format("line {}", line);
    return;
  }
  if (path_.extension() == ".html") {
    for (const HeadAttention& head : translation.attention) count(line, head.map, max_html_weights);
    examples_.push_back(attention_example(normalize_text(text), translation));
    return;
  }
  constexpr std::array kinds = {"source-to-source", "target-to-target", "target-to-source"};
  for (const HeadAttention& head : translation.attention) {
    count(line, head.map, max_json_weights);
    // The layers of the program's own models have names that need no escaping.
    json_items_ += fmt::format(R"({}{{"line":{},"layer":"{}","head":{},"kind":"{}","map":{}}})",
                               json_items_.empty() ? "" : ",\n", line, head.layer, head.head,
                               kinds[static_cast<int>(head.kind)], to_json(head.map));
  }
}

void AttentionFile::count(std::int64_t line, const AttentionMap& map, std::size_t limit) {
  weights_ += map.weights.size();
  if (weights_ > limit) {
    detail::fail("line {} takes {} past its limit of {} weights: give --attention fewer lines",
                 line, path_.string(), limit);
  }
}

void AttentionFile::write() const {
  if (path_.extension() == ".svg") {
    detail::write_atomically(path_, to_svg(alignments_));
  } else if (path_.extension() == ".html") {
    detail::write_atomically(path_, to_html(examples_));
  } else {
    detail::write_atomically(path_, std::vector<std::string_view>{"[\n", json_items_, "\n]\n"});
  }
}

}  // namespace heed::cli
