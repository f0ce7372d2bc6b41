#include "autograd/fused/max_pool.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "autograd/graph.hpp"
#include "autograd/kernels/windows.hpp"

namespace heed::detail {

Tensor fused_max_pool(const Tensor& x, const Windows& windows) {
  Tensor y = Tensor::uninitialized({x.size(0), x.size(1), windows.rows(), windows.columns()});
  const int planes = x.size(0) * x.size(1), pixels = x.size(2) * x.size(3);
  const int count = y.size(2) * y.size(3);
  const std::vector<int> corners = windows.corners(), taps = windows.taps();
  std::vector<int> winners(y.numel());  // the pixel of its plane that each result came from
  parallel_for(planes, std::int64_t{8} * count * std::ssize(taps),
               [&, out = y.mutable_data()](int begin, int end) {
                 for (int p = begin; p < end; ++p) {
                   window_maxima(x.data() + p * pixels, corners, taps, out + p * count,
                                 winners.data() + p * count);
                 }
               });

  auto backward = [=, winners = std::move(winners)](const Tensor& dy, Gradients& dx) {
    const Gradient::Target to = dx[0].target();
    parallel_for(planes, pixels + std::int64_t{8} * count,
                 [&, from = dy.data()](int begin, int end) {
                   for (int p = begin; p < end; ++p) {
                     float* plane = to.data + p * pixels;
                     if (!to.add) std::fill_n(plane, pixels, 0.0F);
                     for (int i = p * count; i < (p + 1) * count; ++i) plane[winners[i]] += from[i];
                   }
                 });
  };
  return record("max_pool", y, {x}, std::move(backward));
}

}  // namespace heed::detail
