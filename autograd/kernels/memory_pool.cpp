#include "autograd/kernels/memory_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "autograd/error.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

namespace heed::detail {
namespace {

constexpr std::size_t cache_line = 64;

// Four sizes for each doubling, so that batches of similar shape reuse each other's buffers.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::max(cache_line, std::bit_floor(bytes) / 4);
  return (bytes + step - 1) / step * step;
}

// Large blocks come straight from the system. In malloc's heap, those that the pool lets go would
// leave holes that stay resident.
constexpr std::size_t large_block = std::size_t{128} << 10;

void* allocate_block(std::size_t bytes) {
  if (bytes < large_block) return std::aligned_alloc(cache_line, bytes);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return block == MAP_FAILED ? nullptr : block;  // NOLINT(performance-no-int-to-ptr)
}

void free_block(void* block, std::size_t bytes) {
  if (bytes < large_block) return std::free(block);
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  munmap(block, bytes);
}

class Pool {
 public:
  // May round `bytes` up further, to the size of a buffer that is idle.
  void* take(std::size_t& bytes) {
    const std::lock_guard lock(mutex_);
    void* block = nullptr;
    for (auto it = idle_.lower_bound(bytes); it != idle_.end() && it->first < 2 * bytes; ++it) {
      if (it->second.empty()) continue;
      bytes = it->first;
      block = pop(bytes, it->second);
      break;
    }
    if (block == nullptr) {
      trim(bytes);
      block = allocate_block(bytes);
      if (block == nullptr) fail("out of memory: cannot allocate {} MB", bytes >> 20);
    }
    used_bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    return block;
  }

  void give_back(void* block, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    idle_[bytes].push_back(block);
    idle_bytes_ += bytes;
    used_bytes_ -= bytes;
  }

 private:
  void* pop(std::size_t bytes, std::vector<void*>& blocks) {
    void* block = blocks.back();  // the latest, which may still be in the cache
    blocks.pop_back();
    idle_bytes_ -= bytes;
    return block;
  }

  // Keeps all that the pool holds within one and a half times the most that was ever in use. A
  // small model gets more room than that, or its few large buffers would evict each other.
  void trim(std::size_t coming) {
    const std::size_t peak = std::max(peak_bytes_, used_bytes_ + coming);
    const std::size_t limit = peak + std::max(peak / 2, std::size_t{32} << 20);
    while (used_bytes_ + coming + idle_bytes_ > limit) {
      const auto most = std::max_element(idle_.begin(), idle_.end(), [](auto& a, auto& b) {
        return a.first * a.second.size() < b.first * b.second.size();
      });
      free_block(pop(most->first, most->second), most->first);
    }
  }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<void*>> idle_;  // by size
  std::size_t used_bytes_ = 0, idle_bytes_ = 0, peak_bytes_ = 0;
};

// Never destroyed, because a user's static tensors may outlive any static of ours.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

}  // namespace

void Buffer::acquire(std::size_t count) {
  bytes_ = size_class(count * sizeof(float));
  data_ = static_cast<float*>(pool().take(bytes_));
  ASAN_POISON_MEMORY_REGION(data_, bytes_);  // so that AddressSanitizer sees through the pool
  ASAN_UNPOISON_MEMORY_REGION(data_, count * sizeof(float));
}

void Buffer::release() noexcept {
  ASAN_POISON_MEMORY_REGION(data_, bytes_);
  pool().give_back(data_, bytes_);
}

}  // namespace heed::detail
