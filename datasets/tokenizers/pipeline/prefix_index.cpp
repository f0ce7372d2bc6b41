#include "datasets/tokenizers/pipeline/prefix_index.hpp"

#include "autograd/error.hpp"

namespace heed::detail::pipeline {

PrefixIndex::PrefixIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  for (const Entry& entry : entries_) {
    if (entry.first.size() > max_searched_token_bytes) {
      fail("the token \"{:.40}...\" is longer than the limit of {} bytes", entry.first,
           max_searched_token_bytes);
    }
  }
  std::ranges::stable_sort(entries_, {}, &Entry::first);
  const auto same_token = [](const Entry& a, const Entry& b) { return a.first == b.first; };
  entries_.erase(std::unique(entries_.begin(), entries_.end(), same_token), entries_.end());
}

}  // namespace heed::detail::pipeline
