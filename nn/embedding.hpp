#pragma once

#include "autograd/array.hpp"
#include "nn/module.hpp"

namespace heed {

struct EmbeddingOptions {
  Tensor weight = {};  // [vocab, size]: starting values, or another layer's weight to tie to
};

// A learned vector for each id, standard normal at first.
class Embedding : public Module {
 public:
  Embedding(int vocab, int size, const EmbeddingOptions& options = {});

  // [...] -> [..., size]
  Tensor operator()(const Ids& ids) const;

  Tensor weight;  // [vocab, size]
};

}  // namespace heed
