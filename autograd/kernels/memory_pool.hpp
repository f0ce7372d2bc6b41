#pragma once

#include <cstddef>
#include <utility>

namespace heed::detail {

// Uninitialised floats, aligned for any vector, from a pool that all threads share. A training
// step asks for much the same buffers as the last one, and the system allocator would give large
// ones back to the kernel and fault their pages in again every time.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t count) {
    if (count > 0) acquire(count);
  }
  ~Buffer() {
    if (data_ != nullptr) release();
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }

  float* data() const { return data_; }

 private:
  void acquire(std::size_t count);
  void release() noexcept;

  float* data_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace heed::detail
