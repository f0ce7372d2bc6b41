#include "autograd/packed_weight.hpp"

#include <mutex>
#include <vector>

#include "autograd/kernels/panels.hpp"

namespace heed::detail {

struct PackedForms {
  std::uint64_t version = 0;
  std::vector<std::pair<Matrix, std::shared_ptr<const PackedMatrix>>> forms;
};

std::shared_ptr<const PackedMatrix> packed_weight(const Tensor& weight, const Matrix& b) {
  static std::mutex mutex;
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
  std::unique_lock lock(mutex);
  if (auto found = find()) return found;
  lock.unlock();
  auto packed = std::make_shared<const PackedMatrix>(b);
  lock.lock();
  if (auto found = find()) return found;  // another thread was quicker
  storage.packed->forms.emplace_back(b, packed);
  return packed;
}

}  // namespace heed::detail
