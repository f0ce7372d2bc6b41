#include "nn/embedding.hpp"

#include "autograd/ops/create.hpp"
#include "autograd/ops/index.hpp"

namespace heed {

Embedding::Embedding(int vocab, int size, const EmbeddingOptions& options) {
  const Shape shape{detail::positive(vocab, "Embedding", "vocab"),
                    detail::positive(size, "Embedding", "size")};
  if (options.weight.defined() && options.weight.shape() != shape) {
    detail::fail("Embedding: expected a weight of shape {}, got {}", shape, options.weight.shape());
  }
  weight = parameter("weight", options.weight.defined() ? options.weight : randn(shape));
}

Tensor Embedding::operator()(const Ids& ids) const { return embedding(weight, ids); }

}  // namespace heed
