#pragma once

#include <algorithm>
#include <memory>
#include <numeric>

#include "autograd/random.hpp"
#include "training/train.hpp"

namespace heed {

struct ExampleTaskOptions {
  int batch = 32;          // examples
  std::uint64_t seed = 1;  // of their order
};

// A task for train() that shuffles `examples` for each epoch, and calls
// loss_of(const std::vector<Example>& batch), which returns a Loss. A resumed run checks only how
// many examples there are, unless you add their checksum to the task's identity.
template <class Example, class LossOf>
TrainingTask example_task(std::vector<Example> examples, LossOf loss_of,
                          const ExampleTaskOptions& options = {}) {
  struct Data {
    std::vector<Example> examples;
    std::vector<int> order;
  };
  const int size = detail::positive(options.batch, "example_task", "batch");
  const int count = static_cast<int>(examples.size());
  if (count == 0) detail::fail("example_task: there are no examples");
  const auto data = std::make_shared<Data>(Data{std::move(examples), std::vector<int>(count)});

  TrainingTask task;
  task.batches = (count - 1) / size + 1;
  task.identity = {{"examples", std::to_string(count)},
                   {"batch", std::to_string(size)},
                   {"order", std::to_string(options.seed)}};
  task.begin_epoch = [data, seed = options.seed](int epoch) {
    std::iota(data->order.begin(), data->order.end(), 0);
    Random(~seed, epoch).shuffle(data->order);
  };
  task.begin_epoch(1);
  task.loss = [data, loss_of, size, count](int index) {
    std::vector<Example> batch;
    for (int i = index * size; i < count && i - index * size < size; ++i) {
      batch.push_back(data->examples[data->order[i]]);
    }
    batch = my_share(batch);
    return batch.empty() ? Loss{} : loss_of(batch);
  };
  return task;
}

}  // namespace heed
