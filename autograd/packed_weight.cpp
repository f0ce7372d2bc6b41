#include "autograd/packed_weight.hpp"

#include <mutex>
#include <vector>

#include "autograd/kernels/panels.hpp"

namespace heed::detail {

struct PackedForms {
  std::uint64_t version = 0;
  std::vector<std::pair<Matrix, std::shared_ptr<const PackedMatrix>>> forms;
};

namespace {

std::mutex packing_mutex;

// The mark of a weight that is never packed.
const std::shared_ptr<PackedForms>& never_packed() {
  static const auto mark = std::make_shared<PackedForms>();
  return mark;
}

bool may_be_packed(const Tensor& weight) {
  const std::lock_guard lock(packing_mutex);
  return Internals::storage(weight).packed != never_packed();
}

}  // namespace

std::shared_ptr<const PackedMatrix> packed_weight(const Tensor& weight, const Matrix& b) {
  if (!may_be_packed(weight)) return std::make_shared<const PackedMatrix>(b);
  Storage& storage = Internals::storage(weight);
  const auto find = [&]() -> std::shared_ptr<const PackedMatrix> {
    if (!storage.packed || storage.packed->version != storage.version()) {
      storage.packed = std::make_shared<PackedForms>(PackedForms{storage.version(), {}});
    }
    for (const auto& [view, packed] : storage.packed->forms) {
      if (view == b && packed->width == panel_width()) return packed;
    }
    return nullptr;
  };
  std::unique_lock lock(packing_mutex);
  if (auto found = find()) return found;
  lock.unlock();
  auto packed = std::make_shared<const PackedMatrix>(b);
  lock.lock();
  if (auto found = find()) return found;  // another thread was quicker
  storage.packed->forms.emplace_back(b, packed);
  return packed;
}

void multiply_by_weight(const Matrix& a, const Tensor& weight, const Matrix& b, const Product& c) {
  if (may_be_packed(weight)) {
    multiply(a, *packed_weight(weight, b), c);
  } else {
    multiply_from_memory(a, b, c);
  }
}

void keep_unpacked_if_large(const std::vector<Tensor>& weights) {
  std::int64_t count = 0;
  for (const Tensor& weight : weights) count += weight.numel();
  if (count <= 1 << 24) return;
  const std::lock_guard lock(packing_mutex);
  for (const Tensor& weight : weights) Internals::storage(weight).packed = never_packed();
}

}  // namespace heed::detail
