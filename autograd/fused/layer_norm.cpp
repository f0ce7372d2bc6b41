#include "autograd/fused/layer_norm.hpp"

#include <algorithm>

#include "autograd/graph.hpp"
#include "autograd/kernels/gemm.hpp"
#include "autograd/kernels/normalize.hpp"
#include "autograd/ops/create.hpp"

namespace heed::detail {

Tensor fused_layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, float epsilon) {
  const int n = x.size(-1), rows = x.numel() / n;
  const bool centred = bias.defined();
  Tensor y = Tensor::uninitialized(x.shape()), moments = Tensor::uninitialized({rows, 2});
  parallel_for(rows, 3 * n + 100,
               [&, out = y.mutable_data(), kept = moments.mutable_data()](int begin, int end) {
                 for (int i = begin; i < end; ++i) {
                   normalize_row(x.data() + i * n, weight.data(), centred ? bias.data() : nullptr,
                                 epsilon, out + i * n, kept + 2 * i, n);
                 }
               });

  return record(
      centred ? "layer_norm" : "rms_norm", y, {x, weight, bias},
      [=, x = Saved(x), weight = Saved(weight)](const Tensor& dy, Gradients& dx) {
        // Each block of rows has its own sums for the weight and the bias, so threads share none.
        constexpr int block = 32;
        const int blocks = (rows + block - 1) / block;
        Tensor gradient = Tensor::uninitialized(dy.shape()), partial = zeros({blocks, 2, n});
        const float *in = x->data(), *scale = weight->data();
        float *out = gradient.mutable_data(), *sums = partial.mutable_data();
        parallel_for(blocks, std::int64_t{block} * 5 * n, [&](int begin, int end) {
          for (int i = begin * block; i < std::min(end * block, rows); ++i) {
            float* own = sums + i / block * 2 * n;
            normalize_row_backward(in + i * n, scale, moments.data() + 2 * i, dy.data() + i * n,
                                   out + i * n, own, centred ? own + n : nullptr, n);
          }
        });
        dx[0] += std::move(gradient);
        if (dx[1].wanted()) add_column_sums({sums, blocks, n, 2 * n}, dx[1].data());
        if (dx[2].wanted()) add_column_sums({sums + n, blocks, n, 2 * n}, dx[2].data());
      });
}

}  // namespace heed::detail
