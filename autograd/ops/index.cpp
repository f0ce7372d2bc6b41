#include "autograd/ops/index.hpp"

#include "autograd/graph.hpp"
#include "autograd/slices.hpp"

namespace heed {

namespace {

Tensor select_entries(const char* name, const Tensor& x, int dim, const Ids& indices,
                      const Shape& shape) {
  const detail::Around a = detail::around(x.shape(), dim, name);
  detail::check_indices(indices, a.size, name);
  Tensor y = Tensor::uninitialized(shape);
  detail::copy_selected(x.data(), a, indices, y.mutable_data());
  return record(name, y, {x}, [a, indices](const Tensor& dy, Gradients& dx) {
    // An entry may have been taken several times, so this is one thread's work.
    float* gradient = dx[0].data();
    const float* from = dy.data();
    for (int o = 0; o < a.outer; ++o) {
      for (int index : indices.values()) {
        float* to = gradient + (o * a.size + index) * a.inner;
        for (int i = 0; i < a.inner; ++i) to[i] += from[i];
        from += a.inner;
      }
    }
  });
}

// The element of x that each index points to.
std::vector<int> places_in(const char* name, const Tensor& x, int dim, const Ids& indices) {
  const detail::Around a = detail::around(x.shape(), dim, name);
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
  if (table.rank() != 2) {
    detail::fail("embedding: expected a table [vocab, size], got {}", table.shape());
  }
  return select_entries("embedding", table, 0, ids, ids.shape().inserted(-1, table.size(1)));
}

Tensor index_select(const Tensor& x, int dim, const Ids& indices) {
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
  return record("gather", y, {x}, [places = std::move(places)](const Tensor& dy, Gradients& dx) {
    float* gradient = dx[0].data();
    const float* from = dy.data();
    for (int place : places) gradient[place] += *from++;
  });
}

Tensor scatter_add(const Tensor& x, int dim, const Ids& indices, const Tensor& values) {
  if (values.shape() != indices.shape()) {
    detail::fail("scatter_add: {} values for {} indices", values.shape(), indices.shape());
  }
  Tensor y = x.clone();
  float* to = y.mutable_data();
  const float* from = values.data();
  for (int place : places_in("scatter_add", x, dim, indices)) to[place] += *from++;
  return record("scatter_add", y, {x, values}, [dim, indices](const Tensor& dy, Gradients& dx) {
    dx[0] += dy;
    dx[1] += gather(dy, dim, indices);
  });
}

}  // namespace heed
