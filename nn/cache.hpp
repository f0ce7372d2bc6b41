#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "autograd/array.hpp"
#include "autograd/kernels/memory_pool.hpp"
#include "autograd/tensor.hpp"

namespace heed {

namespace detail {
struct CacheAccess;
}  // namespace detail

// The keys and values of the positions that one attention layer has seen, for B sequences.
//
// Each sequence has a buffer of its own with room to spare, so appending writes only the new
// positions, and reordering moves buffers instead of their contents. Keys and values that need a
// gradient are concatenated instead, which keeps their history but copies the whole cache: generate
// in an Inference scope.
class LayerCache {
 public:
  LayerCache() = default;
  LayerCache(LayerCache&& other) noexcept { *this = std::move(other); }
  LayerCache& operator=(LayerCache&& other) noexcept;
  LayerCache clone() const;

  int rows() const { return rows_; }
  int length() const { return length_; }
  // The positions that fit before the buffers must grow, which they do by themselves.
  int capacity() const { return capacity_; }
  void reserve(int positions);

  // keys [B, T, K] and values [B, T, V] follow the positions so far. An empty cache takes any
  // B, K and V.
  void append(const Tensor& keys, const Tensor& values);
  // Forgets all but the first `length` positions.
  void truncate(int length);
  // Row i becomes what row rows[i] was. Rows may repeat or be left out; only a repeat is copied.
  void reorder(const Ids& rows);

  // Copies: [B, length, K] and [B, length, V].
  Tensor keys() const { return joined(keys_); }
  Tensor values() const { return joined(values_); }

 private:
  friend struct detail::CacheAccess;

  // The keys or the values. Only one of the two forms is in use.
  struct Store {
    int width = 0;
    std::vector<detail::Buffer> buffers;  // [capacity, width] for each row
    Tensor with_history;                  // [B, length, width]
  };
  Tensor joined(const Store& store) const;
  detail::Buffer copy_of(const float* row, int width) const;
  void write(Store& store, const Tensor& x, int first) const;
  void reorder(Store& store, const Ids& rows) const;

  Store keys_, values_;
  int rows_ = 0, length_ = 0, capacity_ = 0;
};

// Where the tokens [B, T] of one forward pass stand in their sequences.
struct Placement {
  Ids positions = {};  // [B, T]: the real tokens before each token. Padding has position 0.
  Mask visible = {};   // [B, past + T]: true for real tokens. Undefined if there is no padding.
  int past = 0;        // the positions that the cache held before, padding included
};

// A whole model's cache: a LayerCache for each layer, and a record of which positions were padding.
class Cache {
 public:
  Cache() = default;
  Cache(Cache&& other) noexcept { *this = std::move(other); }
  Cache& operator=(Cache&& other) noexcept;
  Cache clone() const;

  // Empty when first asked for. The reference stays valid when more layers are added.
  LayerCache& layer(int index);

  int length() const;  // in positions, padding included
  // These do to every layer what their namesakes in LayerCache do.
  void reserve(int positions);
  void truncate(int length);
  void reorder(const Ids& rows);

 private:
  friend struct detail::CacheAccess;
  friend Placement place(const Ids& tokens, const Mask& real, Cache* cache);

  std::vector<std::unique_ptr<LayerCache>> layers_;
  int rows_ = 0, placed_ = 0, reserved_ = 0;
  Mask real_;  // [B, placed], or undefined if there has been no padding
};

// Call this once at the start of each forward pass. `real` [B, T] is false for padding, which may
// be on either side. The tokens follow those in `cache`, if there is one, and are counted into it.
Placement place(const Ids& tokens, const Mask& real = {}, Cache* cache = nullptr);

namespace detail {

// The way into a cache for attention's kernels and for searches.
struct CacheAccess {
  static const LayerCache::Store& keys(const LayerCache& cache) { return cache.keys_; }
  static const LayerCache::Store& values(const LayerCache& cache) { return cache.values_; }
  // The bytes of keys and values that one row has in all the layers.
  static double row_bytes(const Cache& cache);
};

}  // namespace detail

}  // namespace heed
