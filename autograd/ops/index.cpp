#include "autograd/ops/index.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "autograd/graph.hpp"
#include "autograd/kernels/matrix.hpp"
#include "autograd/ops/create.hpp"
#include "autograd/packed_weight.hpp"
#include "autograd/slices.hpp"

namespace heed {

namespace {

// to[places[j], :] += from[j, :], for rows of `width` numbers. A place may repeat, up to
// `most_repeats` times, so this is one thread's work.
void add_at_places(const float* from, const std::vector<int>& places, int most_repeats, int width,
                   float* to) {
  const auto add_row = [&](auto* sums) {
    for (int i = 0; i < width; ++i) sums[i] += from[i];
    from += width;
  };
  if (most_repeats <= detail::long_sum || places.empty()) {
    for (int place : places) add_row(to + place * width);
    return;
  }
  // A place that comes up very often, such as a common token's, gathers its later rows in double.
  std::vector<int> repeats(*std::ranges::max_element(places) + 1);
  std::unordered_map<int, std::vector<double>> later;
  for (int place : places) {
    if (++repeats[place] <= detail::long_sum) {
      add_row(to + place * width);
    } else {
      add_row(later.try_emplace(place, width).first->second.data());
    }
  }
  for (const auto& [place, sums] : later) {
    for (int i = 0; i < width; ++i) to[place * width + i] += static_cast<float>(sums[i]);
  }
}

// to[o, indices[j], :] += from[o, j, :], where `to` is [outer, size, inner].
void add_entries(const Tensor& from, const detail::Around& a, const Ids& indices, float* to) {
  const int count = indices.numel();
  for (int o = 0; o < a.outer; ++o) {
    add_at_places(from.data() + o * count * a.inner, indices.values(), count, a.inner,
                  to + o * a.size * a.inner);
  }
}

Tensor spread_entries(const Tensor& x, int dim, const Ids& indices, const Shape& shape);

Tensor select_entries(const char* name, const Tensor& x, int dim, const Ids& indices,
                      const Shape& shape) {
  const detail::Around a = detail::around(x.shape(), dim, name);
  detail::check_indices(indices, a.size, name);
  Tensor y = Tensor::uninitialized(shape);
  // Reading the floats of a table that is stored in bfloat16 or int8 would bring them all back.
  if (const auto stored =
          dim == 0 && detail::worth_rounding(x) ? detail::stored_form(x) : nullptr) {
    float* rows = y.mutable_data();
    for (int j = 0; j < indices.numel(); ++j) stored->unpack(indices[j], 1, rows + j * a.inner);
  } else {
    detail::copy_selected(x.data(), a, indices, y.mutable_data());
  }
  return record(
      name, y, {x},
      [a, indices](const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) add_entries(dy, a, indices, dx[0].data());
      },
      [dim, indices, whole = x.shape()](const Tensor& dy, Gradients& dx) {
        dx[0] += spread_entries(dy, dim, indices, whole);
      });
}

// Adds x's entries into zeros of the given shape. This and select_entries() are each other's
// gradient.
Tensor spread_entries(const Tensor& x, int dim, const Ids& indices, const Shape& shape) {
  constexpr const char* name = "spread_entries";
  Tensor y = zeros(shape);
  add_entries(x, detail::around(shape, dim, name), indices, y.mutable_data());
  return detail::record_linear(name, y, {x},
                               [=, part = x.shape()](const Tensor& dy, Gradients& dx) {
                                 dx[0] += select_entries(name, dy, dim, indices, part);
                               });
}

// The element of x that each index points to.
std::vector<int> places_in(const char* name, const Tensor& x, int dim, const Ids& indices) {
  const detail::Around a = detail::around(detail::operand(name, x).shape(), dim, name);
  if (indices.rank() != x.rank() || indices.shape().with(dim, a.size) != x.shape()) {
    detail::fail("{}: indices of shape {} do not fit {} along dimension {}", name, indices.shape(),
                 x.shape(), dim);
  }
  detail::check_indices(indices, a.size, name);
  std::vector<int> places;
  places.reserve(indices.numel());
  for (int o = 0, next = 0; o < a.outer; ++o) {
    for (int j = 0; j < indices.size(dim); ++j) {
      for (int i = 0; i < a.inner; ++i) {
        places.push_back((o * a.size + indices[next++]) * a.inner + i);
      }
    }
  }
  return places;
}

}  // namespace

Tensor embedding(const Tensor& table, const Ids& ids) {
  if (detail::operand("embedding", table).rank() != 2) {
    detail::fail("embedding: expected a table [vocab, size], got {}", table.shape());
  }
  return select_entries("embedding", table, 0, ids, ids.shape().inserted(-1, table.size(1)));
}

Tensor index_select(const Tensor& x, int dim, const Ids& indices) {
  detail::operand("index_select", x);
  if (indices.rank() != 1) {
    detail::fail("index_select: expected a list of indices, got shape {}", indices.shape());
  }
  const Shape shape = x.shape().with(x.shape().axis(dim, "index_select"), indices.numel());
  return select_entries("index_select", x, dim, indices, shape);
}

Tensor gather(const Tensor& x, int dim, const Ids& indices) {
  std::vector<int> places = places_in("gather", x, dim, indices);
  Tensor y = Tensor::uninitialized(indices.shape());
  std::transform(places.begin(), places.end(), y.mutable_data(),
                 [from = x.data()](int i) { return from[i]; });
  return record(
      "gather", y, {x},
      [dim, places = std::move(places)](const Tensor& dy, Gradients& dx) {
        if (dx[0].wanted()) add_at_places(dy.data(), places, dy.size(dim), 1, dx[0].data());
      },
      [dim, indices, shape = x.shape()](const Tensor& dy, Gradients& dx) {
        dx[0] += scatter_add(zeros(shape), dim, indices, dy);
      });
}

Tensor scatter_add(const Tensor& x, int dim, const Ids& indices, const Tensor& values) {
  if (values.shape() != indices.shape()) {
    detail::fail("scatter_add: {} values for {} indices", values.shape(), indices.shape());
  }
  const std::vector<int> places = places_in("scatter_add", x, dim, indices);
  Tensor y = x.clone();
  add_at_places(values.data(), places, values.size(dim), 1, y.mutable_data());
  return detail::record_linear("scatter_add", y, {x, values},
                               [dim, indices](const Tensor& dy, Gradients& dx) {
                                 dx[0] += dy;
                                 dx[1] += gather(dy, dim, indices);
                               });
}

}  // namespace heed
