#include "autograd/ops/rearrange.hpp"

#include <numeric>

#include "autograd/broadcast.hpp"
#include "autograd/graph.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/slices.hpp"

namespace heed {

namespace {

using detail::Around;
using detail::fail;

// Entries start to start + length - 1 of x, seen as [outer, size, inner], with no history.
Tensor copy_slice(const Tensor& x, const Around& a, int start, int length, const Shape& shape) {
  Tensor y = Tensor::uninitialized(shape);
  detail::copy_rows(x.data() + start * a.inner, a.size * a.inner, y.mutable_data(),
                    length * a.inner, a.outer, length * a.inner);
  return y;
}

// The reverse, for gradients. It adds straight into `whole` and touches nothing else, or else a
// loop that slices one step at a time would take quadratic time.
void add_slice(const Tensor& part, const Around& a, int start, int length, float* whole) {
  const int run = length * a.inner;
  detail::parallel_for(a.outer, run, [&, from = part.data()](int begin, int end) {
    for (int o = begin; o < end; ++o) {
      float* to = whole + (o * a.size + start) * a.inner;
      for (int i = 0; i < run; ++i) to[i] += from[o * run + i];
    }
  });
}

Tensor take_slice(const char* name, const Tensor& x, int dim, int start, int length,
                  bool keep_dim) {
  const int first = detail::slice_start(detail::operand(name, x).shape(), dim, start, length, name);
  const Around a = detail::around(x.shape(), dim, name);
  Tensor y = copy_slice(x, a, first, length,
                        keep_dim ? x.shape().with(dim, length) : x.shape().without(dim));
  return record(
      name, y, {x},
      [=](const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) add_slice(dy, a, first, length, dx[0].data());
      },
      [=, shape = x.shape()](const Tensor& dy, Gradients& dx) {
        dx[0] += detail::among_zeros(reshape(dy, shape.with(dim, length)), dim, first, a.size);
      });
}

Tensor join_parts(const char* name, const std::vector<Tensor>& parts, int dim, bool new_dim) {
  if (parts.empty()) fail("{}: there are no tensors to join", name);
  for (const Tensor& part : parts) detail::operand(name, part);
  const auto shape_of = [&](const Tensor& x) {
    return new_dim ? x.shape().inserted(dim, 1) : x.shape();
  };
  const Shape first = shape_of(parts[0]);
  Around a = detail::around(first, dim, name);
  std::vector<std::pair<int, Shape>> pieces;  // each part's length along `dim`, and its shape
  a.size = 0;
  for (const Tensor& part : parts) {
    if (part.rank() != parts[0].rank() || shape_of(part).with(dim, first[dim]) != first) {
      fail("{}: cannot join {} and {} along dimension {}", name, parts[0].shape(), part.shape(),
           dim);
    }
    a.size += pieces.emplace_back(shape_of(part)[dim], part.shape()).first;
  }
  Tensor y = Tensor::uninitialized(first.with(dim, a.size));
  float* out = y.mutable_data();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const int run = pieces[i].first * a.inner;
    detail::copy_rows(parts[i].data(), run, out, a.size * a.inner, a.outer, run);
    out += run;
  }
  auto backward = [a, pieces](const Tensor& dy, Gradients& dx) {
    int i = 0, start = 0;
    for (const auto& [length, shape] : pieces) {
      if (dx[i].wanted()) dx[i] += copy_slice(dy, a, start, length, shape);
      ++i;
      start += length;
    }
  };
  auto second_rule = [dim, pieces = std::move(pieces)](const Tensor& dy, Gradients& dx) {
    std::vector<int> lengths;
    lengths.reserve(pieces.size());
    for (const auto& piece : pieces) lengths.push_back(piece.first);
    const std::vector<Tensor> slices = split(dy, lengths, dim);
    for (int i = 0; i < std::ssize(slices); ++i) dx[i] += reshape(slices[i], pieces[i].second);
  };
  return record(name, y, parts, std::move(backward), std::move(second_rule));
}

std::vector<Tensor> cut_parts(const char* name, const Tensor& x, const std::vector<int>& sizes,
                              int dim, bool keep_dim) {
  const Around a = detail::around(x.shape(), dim, name);
  const std::int64_t total = std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0});
  if (total != a.size) {
    fail("{}: the sizes add up to {}, not to dimension {} of {}", name, total, dim, x.shape());
  }
  std::vector<Tensor> parts;
  int start = 0;
  for (int size : sizes) {
    detail::slice_start(x.shape(), dim, start, size, name);
    parts.push_back(copy_slice(x, a, start, size,
                               keep_dim ? x.shape().with(dim, size) : x.shape().without(dim)));
    start += size;
  }
  auto backward = [a, sizes](std::span<const Tensor> dy, Gradients& dx) {
    if (!dx[0].wanted()) return;
    for (int i = 0, first = 0; i < std::ssize(sizes); first += sizes[i++]) {
      if (dy[i].defined()) add_slice(dy[i], a, first, sizes[i], dx[0].data());
    }
  };
  auto second_rule = [dim, sizes, whole = x.shape()](std::span<const Tensor> dy, Gradients& dx) {
    std::vector<Tensor> slices(dy.size());
    for (std::size_t i = 0; i < dy.size(); ++i) {
      const Shape shape = whole.with(dim, sizes[i]);
      slices[i] = dy[i].defined() ? reshape(dy[i], shape) : zeros(shape);
    }
    dx[0] += concat(slices, dim);
  };
  return record_many(name, parts, {x}, std::move(backward), std::move(second_rule));
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  detail::operand("reshape", x);
  Tensor y = detail::Internals::view(x, detail::resolve_reshape(x.shape(), shape));
  return detail::record_linear(
      "reshape", y, {x},
      [shape = x.shape()](const Tensor& dy, Gradients& dx) { dx[0] += reshape(dy, shape); });
}

Tensor unsqueeze(const Tensor& x, int dim) { return reshape(x, x.shape().inserted(dim, 1)); }

Tensor squeeze(const Tensor& x, int dim) {
  if (x.size(x.shape().axis(dim, "squeeze")) != 1) {
    fail("squeeze: dimension {} of {} does not have size 1", dim, x.shape());
  }
  return reshape(x, x.shape().without(dim));
}

Tensor permute(const Tensor& x, const std::vector<int>& dims) {
  if (std::ssize(dims) != detail::operand("permute", x).rank()) {
    fail("permute: {} dimensions given for {}", dims.size(), x.shape());
  }
  const detail::Strides from = detail::broadcast_strides(x.shape(), x.shape());
  detail::Strides strides{};
  Shape shape;
  std::vector<int> inverse(dims.size(), -1);
  for (int i = 0; i < x.rank(); ++i) {
    const int dim = x.shape().axis(dims[i], "permute");
    if (inverse[dim] != -1) fail("permute: dimension {} of {} is given twice", dim, x.shape());
    inverse[dim] = i;
    strides[i] = from[dim];
    shape = shape.inserted(-1, x.size(dim));
  }
  Tensor y = Tensor::uninitialized(shape);
  detail::copy_strided(x.data(), strides, shape, y.mutable_data());
  return detail::record_linear("permute", y, {x}, [inverse](const Tensor& dy, Gradients& dx) {
    dx[0] += permute(dy, inverse);
  });
}

Tensor transpose(const Tensor& x, int dim_a, int dim_b) {
  std::vector<int> dims(detail::operand("transpose", x).rank());
  std::iota(dims.begin(), dims.end(), 0);
  const int a = x.shape().axis(dim_a, "transpose"), b = x.shape().axis(dim_b, "transpose");
  std::swap(dims[a], dims[b]);
  return permute(x, dims);
}

Tensor expand(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  if (!detail::broadcasts_to(detail::operand("expand", x).shape(), shape)) {
    fail("expand: shape {} does not broadcast to {}", x.shape(), shape);
  }
  Tensor y = Tensor::uninitialized(shape);
  detail::copy_strided(x.data(), detail::broadcast_strides(x.shape(), shape), shape,
                       y.mutable_data());
  return detail::record_linear("expand", y, {x},
                               [](const Tensor& dy, Gradients& dx) { dx[0] += dy; });
}

Tensor narrow(const Tensor& x, int dim, int start, int length) {
  return take_slice("narrow", x, dim, start, length, true);
}

Tensor select(const Tensor& x, int dim, int index) {
  return take_slice("select", x, dim, index, 1, false);
}

Tensor concat(const std::vector<Tensor>& parts, int dim) {
  return join_parts("concat", parts, dim, false);
}

Tensor detail::among_zeros(const Tensor& part, int dim, int start, int size) {
  const int after = size - start - part.size(dim);
  if (start == 0 && after == 0) return part;
  return concat({zeros(part.shape().with(dim, start)), part, zeros(part.shape().with(dim, after))},
                dim);
}

Tensor stack_along(const std::vector<Tensor>& parts, int dim) {
  return join_parts("stack_along", parts, dim, true);
}

std::vector<Tensor> split(const Tensor& x, const std::vector<int>& sizes, int dim) {
  return cut_parts("split", x, sizes, dim, true);
}

std::vector<Tensor> chunk(const Tensor& x, int count, int dim) {
  const int size = x.size(x.shape().axis(dim, "chunk"));
  if (count < 1 || size % count != 0) {
    fail("chunk: dimension {} of {} has no {} equal parts", dim, x.shape(), count);
  }
  return cut_parts("chunk", x, std::vector<int>(count, size / count), dim, true);
}

std::vector<Tensor> unbind(const Tensor& x, int dim) {
  return cut_parts("unbind", x, std::vector<int>(x.size(x.shape().axis(dim, "unbind")), 1), dim,
                   false);
}

}  // namespace heed
