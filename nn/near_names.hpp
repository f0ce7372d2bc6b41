#pragma once

#include <string>
#include <vector>

namespace heed::detail {

// For an error about an unknown name: the three of `known` that are nearest to it, each in quotes.
std::string near_names(const std::string& name, std::vector<std::string> known);

}  // namespace heed::detail
