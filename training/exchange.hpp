#pragma once

#include "nn/io/safetensors.hpp"
#include "training/collectives.hpp"
#include "training/processes.hpp"

// What the processes of a run tell each other.

namespace heed::detail {

// Each gives every process the first one's.
template <class T>
requires std::is_trivially_copyable_v<T> T from_first(T value) {
  broadcast_bytes(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}
std::string from_first(std::string text);
TensorFile from_first(TensorFile file);
void copy_weights_from_first(const Module& model);

// Whether `mine` is true in at least one process.
bool in_any_process(bool mine);

// A Loss as plain numbers.
struct LossTotal {
  double sum = 0;
  std::int64_t count = 0;

  double mean() const { return count > 0 ? sum / static_cast<double>(count) : 0; }
  void operator+=(const LossTotal& other) {
    sum += other.sum;
    count += other.count;
  }
};

// Sums the processes' losses and gradients. As both are sums over tokens rather than means, uneven
// shares need no weighting.
class GradientExchange {
 public:
  LossTotal sum(const LossTotal& mine, const std::vector<Tensor>& parameters);

  double waiting_seconds = 0;  // for the slowest process to finish its share
  double summing_seconds = 0;

 private:
  std::vector<float> all_;  // every gradient, end to end, as one message costs less than many
};

}  // namespace heed::detail
