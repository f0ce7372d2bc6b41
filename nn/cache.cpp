#include "nn/cache.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "autograd/graph.hpp"
#include "autograd/ops/index.hpp"
#include "autograd/ops/rearrange.hpp"

namespace heed {

using detail::Buffer;
using detail::fail;

namespace {

std::size_t floats_in(int positions, int width) {
  return static_cast<std::size_t>(positions) * width;
}

void check_cache_order(const Ids& order, int rows) {
  if (order.rank() != 1) fail("cache: expected a list of rows, got shape {}", order.shape());
  for (const int row : order.values()) {
    if (row < 0 || row >= rows) fail("cache: there is no row {} among {}", row, rows);
  }
}

void check_cache_length(int kept, int length) {
  if (kept < 0 || kept > length) fail("cache: cannot truncate {} positions to {}", length, kept);
}

void check_cache_capacity(int positions) {
  if (positions < 0) fail("cache: cannot reserve {} positions", positions);
}

}  // namespace

LayerCache& LayerCache::operator=(LayerCache&& other) noexcept {
  keys_ = std::exchange(other.keys_, {});
  values_ = std::exchange(other.values_, {});
  rows_ = std::exchange(other.rows_, 0);
  length_ = std::exchange(other.length_, 0);
  capacity_ = std::exchange(other.capacity_, 0);
  return *this;
}

// A buffer of the full capacity that starts with the `length` positions at `row`.
Buffer LayerCache::copy_of(const float* row, int width) const {
  Buffer buffer(floats_in(capacity_, width));
  std::copy_n(row, floats_in(length_, width), buffer.data());
  return buffer;
}

LayerCache LayerCache::clone() const {
  const auto cloned = [&](const Store& store) {
    Store copy{store.width, {}, store.with_history};  // which is never written to
    copy.buffers.reserve(store.buffers.size());
    for (const Buffer& row : store.buffers) {
      copy.buffers.push_back(copy_of(row.data(), store.width));
    }
    return copy;
  };
  LayerCache copy;
  copy.keys_ = cloned(keys_);
  copy.values_ = cloned(values_);
  copy.rows_ = rows_;
  copy.length_ = length_;
  copy.capacity_ = capacity_;
  return copy;
}

// The rows move one at a time, so the cache is never in memory twice.
void LayerCache::reserve(int positions) {
  check_cache_capacity(positions);
  if (positions <= capacity_) return;
  for (Store* store : {&keys_, &values_}) {
    for (Buffer& row : store->buffers) {
      Buffer larger(floats_in(positions, store->width));
      std::copy_n(row.data(), floats_in(length_, store->width), larger.data());
      row = std::move(larger);
    }
  }
  capacity_ = positions;
}

Tensor LayerCache::joined(const Store& store) const {
  if (store.with_history.defined()) return store.with_history;
  Tensor x = Tensor::uninitialized({rows_, length_, store.width});
  const std::size_t each = floats_in(length_, store.width);
  float* out = x.mutable_data();
  for (const Buffer& row : store.buffers) out = std::copy_n(row.data(), each, out);
  return x;
}

// Copies x [B, T, width] to the positions from `first` on.
void LayerCache::write(Store& store, const Tensor& x, int first) const {
  store.buffers.reserve(rows_);
  while (std::ssize(store.buffers) < rows_) {
    store.buffers.emplace_back(floats_in(capacity_, store.width));
  }
  const std::size_t each = floats_in(x.size(1), store.width);
  for (int row = 0; row < rows_; ++row) {
    std::copy_n(x.data() + row * each, each,
                store.buffers[row].data() + floats_in(first, store.width));
  }
}

void LayerCache::append(const Tensor& keys, const Tensor& values) {
  if (keys.rank() != 3 || values.rank() != 3 ||
      keys.shape().without(2) != values.shape().without(2)) {
    fail("cache: expected keys and values [batch, time, size], got {} and {}", keys.shape(),
         values.shape());
  }
  if (keys.size(0) != rows_ || keys.size(2) != keys_.width || values.size(2) != values_.width) {
    if (length_ > 0) {
      fail("cache: keys {} and values {} cannot follow keys {} and values {}", keys.shape(),
           values.shape(), Shape{rows_, length_, keys_.width},
           Shape{rows_, length_, values_.width});
    }
    rows_ = keys.size(0);
    keys_ = {keys.size(2), {}, {}};
    values_ = {values.size(2), {}, {}};
  }

  const int length = length_ + keys.size(1);
  if (length > capacity_) {
    // Growing by half keeps all the copying in proportion to the final length.
    const std::int64_t roomy = std::int64_t{length} + std::max(length / 2, 15);
    reserve(static_cast<int>(std::min<std::int64_t>(roomy, std::numeric_limits<int>::max())));
  }
  const bool keep_history =
      detail::needs_gradient({keys, values, keys_.with_history, values_.with_history});
  const auto extend = [&](Store& store, const Tensor& x) {
    if (keep_history) {
      store.with_history = concat({joined(store), x}, 1);
      store.buffers.clear();
      return;
    }
    if (store.with_history.defined()) write(store, std::exchange(store.with_history, {}), 0);
    write(store, x, length_);
  };
  extend(keys_, keys);
  extend(values_, values);
  length_ = length;
}

void LayerCache::truncate(int length) {
  check_cache_length(length, length_);
  length_ = length;
  for (Store* store : {&keys_, &values_}) {
    Tensor& x = store->with_history;
    if (x.defined()) x = length > 0 ? narrow(x, 1, 0, length) : Tensor();
  }
}

// The first new row to name an old one takes over its buffer. Each later one is a copy, written
// into the buffer of a row that was left out if there is one.
void LayerCache::reorder(Store& store, const Ids& rows) const {
  if (store.with_history.defined()) {
    store.with_history = index_select(store.with_history, 0, rows);
    return;
  }
  std::vector<int> heir(rows_, -1);
  for (int i = rows.numel() - 1; i >= 0; --i) heir[rows[i]] = i;
  std::vector<Buffer> buffers(rows.numel()), spare;
  for (int row = 0; row < rows_; ++row) {
    (heir[row] >= 0 ? buffers[heir[row]] : spare.emplace_back()) = std::move(store.buffers[row]);
  }
  for (int i = 0; i < rows.numel(); ++i) {
    if (heir[rows[i]] == i) continue;
    if (spare.empty()) spare.emplace_back(floats_in(capacity_, store.width));
    buffers[i] = std::move(spare.back());
    spare.pop_back();
  }
  const std::size_t each = floats_in(length_, store.width);
  detail::parallel_for(rows.numel(), static_cast<std::int64_t>(each), [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const int original = heir[rows[i]];
      if (original != i) std::copy_n(buffers[original].data(), each, buffers[i].data());
    }
  });
  store.buffers = std::move(buffers);
}

void LayerCache::reorder(const Ids& rows) {
  if (length_ == 0) return;
  check_cache_order(rows, rows_);
  reorder(keys_, rows);
  reorder(values_, rows);
  rows_ = rows.numel();
}

Cache& Cache::operator=(Cache&& other) noexcept {
  layers_ = std::exchange(other.layers_, {});
  rows_ = std::exchange(other.rows_, 0);
  placed_ = std::exchange(other.placed_, 0);
  reserved_ = std::exchange(other.reserved_, 0);
  real_ = std::exchange(other.real_, {});
  return *this;
}

Cache Cache::clone() const {
  Cache copy;
  copy.layers_.reserve(layers_.size());
  for (const auto& each : layers_) {
    copy.layers_.push_back(std::make_unique<LayerCache>(each->clone()));
  }
  copy.rows_ = rows_;
  copy.placed_ = placed_;
  copy.reserved_ = reserved_;
  copy.real_ = real_;
  return copy;
}

LayerCache& Cache::layer(int index) {
  constexpr int most_layers = 1 << 16;
  if (index < 0 || index >= most_layers) {
    fail("cache: a layer's index must be from 0 to {}, got {}", most_layers - 1, index);
  }
  while (std::ssize(layers_) <= index) {
    layers_.emplace_back(std::make_unique<LayerCache>())->reserve(reserved_);
  }
  return *layers_[index];
}

// A model that has no use for place() counts its positions only in its layers.
int Cache::length() const { return std::max(placed_, layers_.empty() ? 0 : layers_[0]->length()); }

void Cache::reserve(int positions) {
  check_cache_capacity(positions);
  for (const auto& each : layers_) each->reserve(positions);
  reserved_ = std::max(reserved_, positions);
}

void Cache::truncate(int length) {
  check_cache_length(length, this->length());
  for (const auto& each : layers_) each->truncate(std::min(length, each->length()));
  placed_ = std::min(placed_, length);
  if (real_.defined()) real_ = placed_ > 0 ? narrow(real_, 1, 0, placed_) : Mask();
}

void Cache::reorder(const Ids& rows) {
  if (placed_ > 0) check_cache_order(rows, rows_);
  for (const auto& each : layers_) each->reorder(rows);
  if (real_.defined()) real_ = index_select(real_, 0, rows);
  rows_ = rows.numel();
}

Placement place(const Ids& tokens, const Mask& real, Cache* cache) {
  if (tokens.rank() != 2 || (real.defined() && real.shape() != tokens.shape())) {
    fail("place: expected tokens [batch, time] and a mask of the same shape, got {} and {}",
         tokens.shape(), real.shape());
  }
  if ((detail::MaskRows::of(real) & detail::MaskRows::queries) != 0) {
    fail("place: expected a padding mask [batch, time], but the mask {} comes from causal_mask()",
         real.shape());
  }
  Cache none;
  Cache& seen = cache != nullptr ? *cache : none;
  const int rows = tokens.size(0), time = tokens.size(1), past = seen.placed_;
  if (past > 0 && rows != seen.rows_) {
    fail("place: tokens {} cannot follow a cache of {} rows", tokens.shape(), seen.rows_);
  }
  for (std::size_t i = 0; i < seen.layers_.size(); ++i) {
    if (const int held = seen.layers_[i]->length(); held != past && held != 0) {
      fail(
          "place: the cache has counted {} positions, but its layer {} holds {}; after a forward "
          "pass that failed, truncate() the cache to its earlier length",
          past, i, held);
    }
  }

  Placement placement{.positions = Ids::full(tokens.shape(), 0), .past = past};
  const bool padded = seen.real_.defined() || (real.defined() && count_true(real) < real.numel());
  if (padded) placement.visible = Mask::full({rows, past + time}, 1);
  for (int row = 0; row < rows; ++row) {
    int count = past;  // of the real tokens so far
    for (int t = 0; seen.real_.defined() && t < past; ++t) {
      if (seen.real_[row * past + t] != 0) continue;
      placement.visible[row * (past + time) + t] = 0;
      --count;
    }
    for (int t = 0; t < time; ++t) {
      if (!real.defined() || real[row * time + t] != 0) {
        placement.positions[row * time + t] = count++;
      } else {
        placement.visible[row * (past + time) + past + t] = 0;
      }
    }
  }
  seen.real_ = placement.visible;
  seen.rows_ = rows;
  seen.placed_ = past + time;
  return placement;
}

double detail::CacheAccess::row_bytes(const Cache& cache) {
  double bytes = 0;
  for (const auto& layer : cache.layers_) {
    bytes += 4.0 * layer->length() * (layer->keys_.width + layer->values_.width);
  }
  return bytes;
}

}  // namespace heed
