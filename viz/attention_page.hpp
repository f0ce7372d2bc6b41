#pragma once

#include <string>
#include <vector>

#include "viz/attention_map.hpp"

namespace heed {

// The maps of one attention layer. They all have the same queries and keys.
struct AttentionLayer {
  std::string name = {};
  std::vector<AttentionMap> heads = {};
};

// All that a model attended to for one input.
struct AttentionExample {
  std::string title = {};
  std::vector<AttentionLayer> layers = {};  // the page opens on the last
};

// One self-contained page to explore attention by example, layer and head. Pointing at a word
// lights up what it attends to. Weights are kept to three decimals.
std::string to_html(const std::vector<AttentionExample>& examples);

}  // namespace heed
