#pragma once

#include "autograd/modes.hpp"
#include "training/example_task.hpp"

// Training and judging any model that has encode(), loss() and count_right(): see
// models/prediction.hpp.

namespace heed {
namespace detail {

template <class Model, class Example>
auto encode_all(const Model& model, const std::vector<Example>& examples) {
  std::vector<decltype(model.encode(examples[0]))> encoded;
  encoded.reserve(examples.size());
  for (const Example& example : examples) encoded.push_back(model.encode(example));
  return encoded;
}

template <class Model, class Encoded>
double share_right(const Model& model, const std::vector<Encoded>& examples) {
  if (examples.empty()) fail("accuracy: there are no examples");
  const Inference inference;
  double right = 0;
  for (auto first = examples.begin(); first != examples.end();) {
    const auto last = first + std::min<std::ptrdiff_t>(32, examples.end() - first);
    right += model.count_right(std::vector<Encoded>(first, last));
    first = last;
  }
  return right / static_cast<double>(examples.size());
}

}  // namespace detail

// From 0 to 1.
template <class Model, class Example>
double accuracy(const Model& model, const std::vector<Example>& examples) {
  return detail::share_right(model, detail::encode_all(model, examples));
}

// A task for train(), which keeps the weights that are most accurate on `valid`, unless that is
// empty. The model must outlive it.
template <class Model, class Example>
TrainingTask supervised_task(const Model& model, const std::vector<Example>& examples,
                             const std::vector<Example>& valid,
                             const ExampleOptions& options = {}) {
  TrainingTask task = example_task(
      detail::encode_all(model, examples),
      [&model](const auto& batch) { return model.loss(batch); }, options);
  if (!valid.empty()) {
    task.valid_score = [&model, encoded = detail::encode_all(model, valid)] {
      return detail::share_right(model, encoded);
    };
  }
  return task;
}

}  // namespace heed
