#pragma once

#include <vector>

#include "nn/module.hpp"

namespace heed::detail {

// A copy of a model's weights after one step.
struct Snapshot {
  int step = 0;
  double merit = 0;  // higher is better
  std::vector<NamedTensor> weights = {};
};

std::vector<NamedTensor> clone_all(std::vector<NamedTensor> tensors);

// Adds the model's weights to `kept`, best first, if they are among the `limit` of highest merit.
// Of equals, the earlier is better.
void keep_if_among_best(std::vector<Snapshot>& kept, int limit, const Module& model, int step,
                        double merit);

// Gives the model the mean of one or more snapshots.
void load_average(const Module& model, const std::vector<Snapshot>& snapshots);

}  // namespace heed::detail
