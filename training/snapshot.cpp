#include "training/snapshot.hpp"

#include <algorithm>

namespace heed::detail {

std::vector<NamedTensor> clone_all(std::vector<NamedTensor> tensors) {
  for (NamedTensor& named : tensors) named.tensor = named.tensor.clone();
  return tensors;
}

void keep_if_among_best(std::vector<Snapshot>& kept, int limit, const Module& model, int step,
                        double merit) {
  const auto rank = std::count_if(kept.begin(), kept.end(),
                                  [&](const Snapshot& other) { return other.merit >= merit; });
  if (rank >= limit) return;
  if (std::ssize(kept) == limit) kept.pop_back();
  kept.insert(kept.begin() + rank, Snapshot{step, merit, clone_all(model.named_parameters())});
}

void load_average(const Module& model, const std::vector<Snapshot>& snapshots) {
  std::vector<Tensor> parameters = model.parameters();
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    // In double, so that a weight which never changed comes back exactly.
    std::vector<double> sums(parameters[p].numel());
    for (const Snapshot& snapshot : snapshots) {
      const float* values = snapshot.weights[p].tensor.data();
      for (double& sum : sums) sum += *values++;
    }
    float* mean = parameters[p].mutable_data();
    for (const double sum : sums) *mean++ = static_cast<float>(sum / std::ssize(snapshots));
  }
}

}  // namespace heed::detail
