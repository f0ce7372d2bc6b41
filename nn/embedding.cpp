#include "nn/embedding.hpp"

#include "autograd/ops/index.hpp"
#include "nn/init.hpp"

namespace heed {

Embedding::Embedding(int vocab, int size, const EmbeddingOptions& options) {
  const Shape shape{detail::positive(vocab, "Embedding", "vocab"),
                    detail::positive(size, "Embedding", "size")};
  weight = parameter("weight", detail::given_weight("Embedding", options.weight, shape,
                                                    [&] { return normal_init(shape, 1); }));
}

Tensor Embedding::operator()(const Ids& ids) const {
  return call([&] { return embedding(weight, ids); });
}

}  // namespace heed
