#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "autograd/kernels/memory_pool.hpp"

namespace heed::detail {

struct PackedForms;

// The values behind one or more tensors. The version counts writable accesses, which is how a
// saved tensor or a packed copy finds out that it is stale.
class Storage {
 public:
  explicit Storage(int size) : size_(size), large_(size > small_size ? size : 0) {}

  int size() const { return size_; }
  std::uint64_t version() const { return version_; }
  const float* data() const { return size_ > small_size ? floats() : small_.data(); }
  float* mutable_data() {
    float* values = size_ > small_size ? floats() : small_.data();
    ++version_;
    return values;
  }

  // Copies of a weight matrix, laid out for fast products: see packed_weight.hpp.
  std::shared_ptr<PackedForms> packed;
  // From now on, a rounded form in `packed` is the only one, until the floats are asked for.
  void drop_floats() {
    ++version_;
    large_ = {};
    floats_dropped_ = true;
  }

 private:
  float* floats() const {
    if (floats_dropped_) restore_floats();
    return large_.data();
  }
  void restore_floats() const;

  static constexpr int small_size = 8;  // so few values need no allocation of their own

  int size_;
  mutable std::atomic<bool> floats_dropped_ = false;
  std::uint64_t version_ = 0;
  mutable Buffer large_;
  std::array<float, small_size> small_;
};

}  // namespace heed::detail
