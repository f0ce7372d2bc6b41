#include "nn/rope.hpp"

#include <cmath>
#include <vector>

#include "autograd/fused/rotate_pairs.hpp"
#include "autograd/kernels/parallel.hpp"
#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "nn/module.hpp"

namespace heed {

namespace {

struct RopeAngles {
  Ids positions;
  float base = 0;
  Tensor cos, sin;  // [B or 1, T, 1, d / 2]
};

// Every step is rounded to float32 as it is in transformers. At position 8,000 an angle is then
// only exact to 0.0005, but pretrained models have learned with those very angles.
RopeAngles make_rope_angles(const Ids& positions, int pairs, float base) {
  std::vector<float> frequencies(pairs);
  for (int i = 0; i < pairs; ++i) {
    frequencies[i] = 1 / std::pow(base, static_cast<float>(i) / static_cast<float>(pairs));
  }
  const Shape shape{positions.rank() == 2 ? positions.size(0) : 1, positions.size(-1), 1, pairs};
  RopeAngles angles{positions, base, Tensor::uninitialized(shape), Tensor::uninitialized(shape)};
  float *cos = angles.cos.mutable_data(), *sin = angles.sin.mutable_data();
  detail::parallel_for(positions.numel(), std::int64_t{200} * pairs, [&](int begin, int end) {
    for (int t = begin; t < end; ++t) {
      for (int i = 0; i < pairs; ++i) {
        const float angle = static_cast<float>(positions[t]) * frequencies[i];
        cos[t * pairs + i] = std::cos(angle);
        sin[t * pairs + i] = std::sin(angle);
      }
    }
  });
  return angles;
}

// The queries and keys of all a model's layers have the same angles, so each thread keeps its last.
const RopeAngles& rope_angles(const Ids& positions, int pairs, float base) {
  thread_local RopeAngles last;
  if (last.base != base || last.cos.size(3) != pairs ||
      last.positions.shape() != positions.shape() ||
      last.positions.values() != positions.values()) {
    last = make_rope_angles(positions, pairs, base);
  }
  return last;
}

}  // namespace

Tensor rope(const Tensor& x, const Ids& positions, const RopeOptions& options) {
  const int heads = detail::positive(options.heads, "rope", "heads");
  if (x.rank() != 3 || x.size(2) == 0 || x.size(2) % heads != 0 || x.size(2) / heads % 2 != 0) {
    detail::fail("rope: expected [batch, time, {} heads of an even size], got {}", heads,
                 x.shape());
  }
  const int batch = x.size(0), time = x.size(1), pairs = x.size(2) / heads / 2;
  if (positions.shape() != Shape{batch, time} && positions.shape() != Shape{time}) {
    detail::fail("rope: positions {} do not fit an input of shape {}", positions.shape(),
                 x.shape());
  }
  if (!(options.base > 0) || std::isinf(options.base)) {
    detail::fail("rope: the base must be positive and finite, got {}", options.base);
  }
  const RopeAngles& angles = rope_angles(positions, pairs, options.base);
  const Tensor &cos = angles.cos, &sin = angles.sin;
  if (!using_reference()) return detail::fused_rotate_pairs(x, cos, sin);

  // The readable twin.
  const std::vector<Tensor> halves = chunk(reshape(x, {batch, time, heads, 2 * pairs}), 2, 3);
  const Tensor &a = halves[0], &b = halves[1];
  return reshape(concat({a * cos - b * sin, b * cos + a * sin}, 3), x.shape());
}

}  // namespace heed
