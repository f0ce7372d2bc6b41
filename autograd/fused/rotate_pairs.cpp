#include "autograd/fused/rotate_pairs.hpp"

#include "autograd/graph.hpp"
#include "autograd/kernels/decoder_rows.hpp"

namespace heed::detail {

Tensor fused_rotate_pairs(const Tensor& x, const Tensor& cos, const Tensor& sin) {
  const auto rotated = [cos, sin](const Tensor& in, float direction) {
    const int width = in.size(2), pairs = cos.size(3), positions = cos.numel() / pairs;
    Tensor y = Tensor::uninitialized(in.shape());
    parallel_for(in.numel() / width, 2 * width, [&, out = y.mutable_data()](int begin, int end) {
      for (int row = begin; row < end; ++row) {
        const int angles = row % positions * pairs;
        rotate_pairs(in.data() + row * width, cos.data() + angles, sin.data() + angles, direction,
                     pairs, out + row * width, width);
      }
    });
    return y;
  };
  // The transpose of a rotation is the rotation back.
  return record("rope", rotated(x, 1), {x},
                [rotated](const Tensor& dy, Gradients& dx) { dx[0] += rotated(dy, -1); });
}

}  // namespace heed::detail
