#include "autograd/ops/einsum.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "autograd/ops.hpp"
#include "autograd/ops/einsum_equation.hpp"
#include "autograd/ops/layout.hpp"

namespace heed {

namespace {

// A tensor with one label for each dimension.
struct Factor {
  Tensor x;
  std::string labels;

  int dim(char label) const { return static_cast<int>(labels.find(label)); }
};

// Those of `labels` that are among `others`, and those that are not.
std::string among(std::string labels, const std::string& others) {
  std::erase_if(labels, [&](char label) { return others.find(label) == std::string::npos; });
  return labels;
}
std::string apart_from(std::string labels, const std::string& others) {
  std::erase_if(labels, [&](char label) { return others.find(label) != std::string::npos; });
  return labels;
}

Shape shape_of_labels(const std::string& labels, const std::map<char, int>& sizes) {
  if (labels.size() > Shape::max_rank) {
    detail::fail("einsum: a product would have {} dimensions, and the limit is {}", labels.size(),
                 Shape::max_rank);
  }
  Shape shape;
  for (char label : labels) shape = shape.inserted(-1, sizes.at(label));
  return shape;
}

Tensor in_order(const Factor& a, const std::string& labels) {
  if (labels == a.labels) return a.x;
  std::vector<int> dims(labels.size());
  std::ranges::transform(labels, dims.begin(), [&](char label) { return a.dim(label); });
  return permute(a.x, dims);
}

// The diagonal of dimensions i < j, as the last dimension. With both flattened into one of n²
// entries, it is every (n + 1)th.
Factor diagonal_of(Factor a, int i, int j) {
  std::vector<int> dims;
  for (int dim = 0; dim < a.x.rank(); ++dim) {
    if (dim != i && dim != j) dims.push_back(dim);
  }
  dims.insert(dims.end(), {i, j});
  const int n = a.x.size(i);
  Ids places = Ids::full({n}, 0);
  for (int k = 0; k < n; ++k) places[k] = k * (n + 1);
  a.x = index_select(flatten(permute(a.x, dims), -2), -1, places);
  a.labels += a.labels[i];
  a.labels.erase(j, 1).erase(i, 1);
  return a;
}

// An operand with each label once. A dimension that broadcasts is dropped, since a factor that
// lacks a label is the same all along it.
Factor simplified(Factor a, const std::map<char, int>& sizes) {
  for (int dim = a.x.rank() - 1; dim >= 0; --dim) {
    if (a.x.size(dim) == sizes.at(a.labels[dim])) continue;
    a.x = squeeze(a.x, dim);
    a.labels.erase(dim, 1);
  }
  for (int j = 0; j < a.x.rank(); ++j) {
    if (const int i = a.dim(a.labels[j]); i < j) return simplified(diagonal_of(a, i, j), sizes);
  }
  return a;
}

Factor summed_down_to(Factor a, const std::string& needed) {
  for (char label : apart_from(a.labels, needed)) {
    a.x = sum(a.x, a.dim(label));
    a.labels.erase(a.dim(label), 1);
  }
  return a;
}

// The product of two factors, summed over the labels that they share and that are not `needed`
// afterwards. The labels fall into four groups, which makes it one batched matrix product:
// [batch, rows, inner] @ [batch, inner, columns].
Factor contract(const Factor& a, const Factor& b, const std::string& needed,
                const std::map<char, int>& sizes) {
  const std::string shared = among(a.labels, b.labels);
  const std::string batch = among(shared, needed), inner = apart_from(shared, needed);
  const std::string rows = apart_from(a.labels, shared), columns = apart_from(b.labels, shared);
  const Shape shape = shape_of_labels(batch + rows + columns, sizes);

  const auto matrices = [&](const Factor& factor, const std::string& i, const std::string& j) {
    const auto count = [&](const std::string& group) {
      return shape_of_labels(group, sizes).numel();
    };
    return reshape(in_order(factor, batch + i + j), {count(batch), count(i), count(j)});
  };
  // An operand that is stored the other way round is transposed by matmul, at no cost.
  const bool ta = a.labels == batch + inner + rows, tb = b.labels == batch + columns + inner;
  const Tensor y =
      inner.empty()
          ? matrices(a, rows, "") * matrices(b, "", columns)
          : matmul(ta ? matrices(a, inner, rows) : matrices(a, rows, inner),
                   tb ? matrices(b, columns, inner) : matrices(b, inner, columns), {ta, tb});
  return {reshape(y, shape), batch + rows + columns};
}

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  std::vector<Shape> shapes;
  shapes.reserve(operands.size());
  for (const Tensor& x : operands) shapes.push_back(detail::operand("einsum", x).shape());
  const detail::Equation read = detail::read_equation(equation, shapes);

  // needed[i] has the labels of the result and of the operands after the i-th.
  std::vector<std::string> needed(operands.size(), read.result);
  for (std::size_t i = operands.size() - 1; i > 0; --i) {
    needed[i - 1] = needed[i];
    needed[i - 1] += apart_from(read.operands[i], needed[i]);
  }
  const auto factor = [&](std::size_t i, const std::string& so_far) {
    return summed_down_to(simplified({operands[i], read.operands[i]}, read.sizes),
                          needed[i] + so_far);
  };
  Factor product = factor(0, "");
  for (std::size_t i = 1; i < operands.size(); ++i) {
    product = contract(product, factor(i, product.labels), needed[i], read.sizes);
    product = summed_down_to(product, needed[i]);  // over labels along which the operand broadcast
  }
  return in_order(product, read.result);
}

}  // namespace heed
