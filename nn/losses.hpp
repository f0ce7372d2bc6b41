#pragma once

#include <cstdint>
#include <optional>

#include "autograd/array.hpp"
#include "nn/linear.hpp"

namespace heed {

// A sum over items (tokens, examples) with their count, so that uneven batches weigh correctly.
struct Loss {
  Tensor sum;  // a scalar
  std::int64_t count = 0;

  Tensor mean() const;    // 0 if there are no items; a sum of no items must be 0
  float item() const;     // the mean's value
  void backward() const;  // from the mean

  friend Loss& operator+=(detail::Assigned<Loss> a, detail::Given<Loss> b);  // a = a + b
  // These scale the mean, and keep the count.
  friend Loss& operator*=(detail::Assigned<Loss> loss, detail::Given<float> weight);
  friend Loss& operator/=(detail::Assigned<Loss> loss, detail::Given<float> divisor);
};
Loss operator+(const Loss& a, const Loss& b);  // over the items of both; Loss{} has none

struct CrossEntropyOptions {
  std::optional<int> ignore = {};  // a target that is padding: it adds nothing and is not counted
  float smoothing = 0;             // this share of each target is spread over all classes
};

// -log softmax(logits)[target]: logits [..., classes], targets [...].
Loss cross_entropy(const Tensor& logits, const Ids& targets,
                   const CrossEntropyOptions& options = {});
// cross_entropy(output(features), targets), a block of rows at a time. With a large vocabulary this
// is faster and far smaller, because the logits never exist all at once.
Loss cross_entropy(const Linear& output, const Tensor& features, const Ids& targets,
                   const CrossEntropyOptions& options = {});
// The same loss from log-probabilities [..., classes].
Loss nll_loss(const Tensor& log_probabilities, const Ids& targets,
              const CrossEntropyOptions& options = {});

// Targets have the predictions' shape, and every element is an item.
Loss binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& targets);
// From probabilities. As in PyTorch, a logarithm counts as at least -100. Prefer logits: in float32
// the sigmoid of 17 is already exactly 1, and passes no gradient.
Loss binary_cross_entropy(const Tensor& probabilities, const Tensor& targets);
Loss mse_loss(const Tensor& predictions, const Tensor& targets);

}  // namespace heed
