#pragma once

#include <cstdint>
#include <vector>

#include "datasets/readers/questions.hpp"

namespace heed {

struct ToyStoryOptions {
  int count = 1000;
  int facts = 1;  // that an answer rests on: 1 or 2
  std::uint64_t seed = 1;
};

// Generated stories in which four animals move about and, for two facts, each carries something.
//   The fox went to the barn. The owl ran to the pond. ...   Where is the fox?  barn
//   The fox has the key. The fox went to the barn. ...       Where is the key?  barn
std::vector<Story> toy_stories(const ToyStoryOptions& options = {});

}  // namespace heed
