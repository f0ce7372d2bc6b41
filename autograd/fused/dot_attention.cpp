#include "autograd/fused/dot_attention.hpp"

#include <algorithm>

#include "autograd/delivery.hpp"
#include "autograd/graph.hpp"
#include "autograd/kernels/gemm.hpp"
#include "autograd/kernels/rows.hpp"
#include "autograd/ops/create.hpp"

namespace heed::detail {

namespace {

// One head of one sequence, within tensors of shape [B, time, heads * size]. The work is a list of
// items, item = sequence * heads + head. An item's matrix [time, size] is read in place: it starts
// head * size columns into its sequence, and its rows are a whole width apart.
struct HeadLayout {
  HeadLayout(const Shape& shape, int heads)
      : time(shape[1]), width(shape[2]), size(width / heads), heads(heads) {}

  int offset(int item) const { return item / heads * time * width + item % heads * size; }
  Matrix in(const float* x, int item) const { return {x + offset(item), time, size, width}; }
  Product in(Gradient::Target x, int item) const { return {x.data + offset(item), width, x.add}; }

  int time, width, size, heads;
};

}  // namespace

std::vector<Tensor> fused_dot_attention(const Tensor& queries, const Tensor& keys,
                                        const Tensor& values, const Mask& visible, int heads,
                                        float scale, const Tensor& bias) {
  const int batch = queries.size(0), count = queries.size(1), time = keys.size(1);
  Tensor context = Tensor::uninitialized({batch, count, values.size(2)});
  Tensor weights = Tensor::uninitialized({batch, heads, count, time});
  const HeadLayout q(queries.shape(), heads), k(keys.shape(), heads), v(values.shape(), heads),
      c(context.shape(), heads);
  const std::int64_t cost = std::int64_t{count + 3} * time * (k.size + v.size + 32) / 4 + 1000;

  float *out = context.mutable_data(), *all_weights = weights.mutable_data();
  parallel_for(batch * heads, cost, [&](int begin, int end) {
    for (int item = begin; item < end; ++item) {
      float* w = all_weights + item * count * time;  // [Q, T]: first the scores, then the weights
      multiply(q.in(queries.data(), item), k.in(keys.data(), item).transposed(), {w, time});
      if (bias.defined()) {  // it is about to be scaled along with the product
        const float* more = bias.data() + item % heads * count * time;
        for (int i = 0; i < count * time; ++i) w[i] += more[i] / scale;
      }
      for (int i = 0; i < count; ++i) {
        // The heads share their sequence's mask, which has one row, or one for each query.
        const int mask_row = visible.size(1) == 1 ? item / heads : item / heads * count + i;
        mask_scores(w + i * time, visible.data() + mask_row * time, scale, w + i * time, time);
        softmax_row(w + i * time, time);
      }
      multiply({w, count, time}, v.in(values.data(), item), c.in({out, false}, item));
    }
  });

  // With scores S = scale Q Kᵀ + bias, weights W = softmax(S) and context C = W V:
  //   dV = Wᵀ dC,   dW = dC Vᵀ + (what arrives for the weights themselves),
  //   dS = W (dW - Σ W dW) along each row,   dQ = scale dS K,   dK = scale dSᵀ Q.
  // The buffer holds dW, and then scale dS.
  auto backward = [=, queries = Saved(queries), keys = Saved(keys), values = Saved(values),
                   weights = Saved(weights)](std::span<const Tensor> dy, Gradients& dx) {
    const Tensor& dcontext = dy[0];
    Tensor dweights = dy[1];
    // All of dW exists at once only if a hook, retain_grad() or gradients() wants to see it.
    const bool watched = Delivery::is_watched(dx, 1);
    if (watched) {
      dweights = dweights.defined() ? dweights.clone() : zeros(weights->shape());
      if (dcontext.defined()) {
        parallel_for(batch * heads, cost, [&, dw = dweights.mutable_data()](int begin, int end) {
          for (int item = begin; item < end; ++item) {
            multiply(c.in(dcontext.data(), item), v.in(values->data(), item).transposed(),
                     {dw + item * count * time, time, true});
          }
        });
      }
      Delivery::deliver(dx, 1, dweights);
    }
    // Two inputs may be one tensor. Only the first target then overwrites, so it is written first.
    const Gradient::Target dv = dcontext.defined() ? dx[2].target() : Gradient::Target{};
    const Gradient::Target dq = dx[0].target();
    const Gradient::Target dk = dx[1].target();
    Tensor dbias = dx[3].wanted() ? Tensor::uninitialized(weights->shape()) : Tensor();
    float* each_dbias = dbias.defined() ? dbias.mutable_data() : nullptr;
    parallel_for(batch * heads, 2 * cost, [&](int begin, int end) {
      const Buffer buffer(count * time + 1);
      float* dscores = buffer.data();
      for (int item = begin; item < end; ++item) {
        const Matrix w{weights->data() + item * count * time, count, time},
            ds{dscores, count, time};
        if (dweights.defined()) {
          std::copy_n(dweights.data() + item * count * time, count * time, dscores);
        }
        if (dcontext.defined()) {
          const Matrix dc = c.in(dcontext.data(), item),
                       vt = v.in(values->data(), item).transposed();
          if (!watched) multiply(dc, vt, {dscores, time, dweights.defined()});
          if (dv.data != nullptr) multiply(w.transposed(), dc, v.in(dv, item));
        }
        for (int i = 0; i < count; ++i) {
          softmax_row_backward(w.at(i, 0), dscores + i * time, scale, dscores + i * time, time);
        }
        for (int i = 0; each_dbias != nullptr && i < count * time; ++i) {
          each_dbias[item * count * time + i] = dscores[i] / scale;
        }
        if (dq.data != nullptr) multiply(ds, k.in(keys->data(), item), q.in(dq, item));
        if (dk.data != nullptr) {
          multiply(ds.transposed(), q.in(queries->data(), item), k.in(dk, item));
        }
      }
    });
    if (dbias.defined()) dx[3] += std::move(dbias);  // summed over the batch
  };
  std::vector<Tensor> results = record_many("dot_attention", {context, weights},
                                            {queries, keys, values, bias}, std::move(backward));
  if (const auto& node = Internals::origin(results[1]).node) node->inner_output = 1;
  return results;
}

}  // namespace heed::detail
