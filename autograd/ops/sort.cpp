#include "autograd/ops/sort.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "autograd/kernels/parallel.hpp"
#include "autograd/kernels/rows.hpp"
#include "autograd/ops/index.hpp"
#include "autograd/ops/reduce.hpp"

namespace heed {

namespace {

// Calls choose(line, chosen) for each line of x along `dim`, to fill in `count` positions in it.
template <class Choose>
Ids choose_in_lines(const char* name, const Tensor& x, int dim, int count, const Choose& choose) {
  const detail::Around a = detail::around(x.shape(), dim, name);
  Ids indices = Ids::full(x.shape().with(dim, count), 0);
  const std::int64_t cost = std::int64_t{4} * a.size + std::int64_t{200} * count;
  detail::parallel_for(a.outer * a.inner, cost, [&](int begin, int end) {
    std::vector<float> line(a.size);
    std::vector<int> chosen(count);
    for (int n = begin; n < end; ++n) {
      const int o = n / a.inner, i = n % a.inner;
      for (int j = 0; j < a.size; ++j) line[j] = x.data()[(o * a.size + j) * a.inner + i];
      choose(line, chosen);
      for (int j = 0; j < count; ++j) indices[(o * count + j) * a.inner + i] = chosen[j];
    }
  });
  return indices;
}

}  // namespace

Sorted sort(const Tensor& x, int dim, const SortOptions& options) {
  const int size = detail::operand("sort", x).size(x.shape().axis(dim, "sort"));
  const auto below = [](float a, float b) { return std::isnan(b) ? !std::isnan(a) : a < b; };
  const auto in_order = [&](const std::vector<float>& line, std::vector<int>& order) {
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int i, int j) {
      return options.descending ? below(line[j], line[i]) : below(line[i], line[j]);
    });
  };
  const Ids indices = choose_in_lines("sort", x, dim, size, in_order);
  return {gather(x, dim, indices), indices};
}

TopK detail::top_k_along(const Tensor& x, int k, int dim) {
  const int size = operand("top_k", x).size(x.shape().axis(dim, "top_k"));
  if (k < 1 || k > size) fail("top_k: cannot take {} from dimension {} of {}", k, dim, x.shape());
  const auto best = [&](const std::vector<float>& line, std::vector<int>& chosen) {
    largest(line.data(), size, k, chosen.data());
  };
  const Ids indices = choose_in_lines("top_k", x, dim, k, best);
  return {gather(x, dim, indices), indices};
}

}  // namespace heed
