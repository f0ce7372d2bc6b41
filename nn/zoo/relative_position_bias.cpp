#include "nn/zoo/relative_position_bias.hpp"

#include <algorithm>
#include <cmath>

#include "autograd/ops.hpp"
#include "nn/init.hpp"

namespace heed {

RelativePositionBias::RelativePositionBias(int heads, const RelativePositionBiasOptions& options)
    : options_(options) {
  if (options.buckets < 4 || options.max_distance <= options.buckets / (options.causal ? 2 : 4)) {
    detail::fail("RelativePositionBias: {} buckets do not suit a max_distance of {}",
                 options.buckets, options.max_distance);
  }
  weight = parameter(
      "weight",
      normal_init({options.buckets, detail::positive(heads, "RelativePositionBias", "heads")},
                  0.1F));
}

// `offset` is the key's position less the query's. Later keys take the second half of the buckets.
int RelativePositionBias::bucket(int offset) const {
  const int count = options_.causal ? options_.buckets : options_.buckets / 2, exact = count / 2;
  const int first = !options_.causal && offset > 0 ? count : 0;
  const int distance = options_.causal ? std::max(-offset, 0) : std::abs(offset);
  if (distance < exact) return first + distance;

  const double share =
      std::log(1.0 * distance / exact) / std::log(1.0 * options_.max_distance / exact);
  return first + std::min(exact + static_cast<int>(share * (count - exact) + 1e-9), count - 1);
}

// For each offset from 1 - keys to queries - 1.
Ids RelativePositionBias::buckets_by_distance(int queries, int keys) const {
  if (queries < 0 || keys < queries) {
    detail::fail("RelativePositionBias: {} queries cannot be the last of {} keys", queries, keys);
  }
  Ids buckets = Ids::full({std::max(queries + keys - 1, 0)}, 0);
  for (int i = 0; i < buckets.numel(); ++i) buckets[i] = bucket(i + 1 - keys);
  return buckets;
}

Tensor RelativePositionBias::operator()(int queries, int keys) const {
  return call([&] {
    const Ids by_offset = buckets_by_distance(queries, keys);
    Ids buckets = Ids::full({queries, keys}, 0);
    for (int q = 0; q < queries; ++q) {
      std::copy_n(by_offset.data() + queries - 1 - q, keys, &buckets[q * keys]);
    }
    return permute(embedding(weight, buckets), {2, 0, 1});
  });
}

Tensor RelativePositionBias::by_distance(int queries, int keys) const {
  return call([&] { return transpose(embedding(weight, buckets_by_distance(queries, keys))); });
}

}  // namespace heed
