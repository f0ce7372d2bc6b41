#pragma once

#include <array>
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
  const float* data() const { return size_ > small_size ? large_.data() : small_.data(); }
  float* mutable_data() {
    ++version_;
    return size_ > small_size ? large_.data() : small_.data();
  }

  // Copies of a weight matrix, laid out for fast products: see packed_weight.hpp.
  std::shared_ptr<PackedForms> packed;

 private:
  static constexpr int small_size = 8;  // so few values need no allocation of their own

  int size_;
  std::uint64_t version_ = 0;
  Buffer large_;
  std::array<float, small_size> small_;
};

}  // namespace heed::detail
