#include "autograd/kernels/gemm.hpp"

#include <algorithm>

#include "autograd/kernels/blas.hpp"
#include "autograd/kernels/panels.hpp"
#include "autograd/kernels/parallel.hpp"

namespace heed::detail {
namespace {

int groups_of(int size, int count) { return (count + size - 1) / size; }

// Shares c = a b among threads: calls part(rows of a, first column, columns, where they go).
// Columns are only cut at multiples of `width`.
template <class Part>
void share_product(const Matrix& a, int columns, int width, const Product& c, const Part& part) {
  if (a.rows == 0 || columns == 0) return;
  if (a.columns == 0) {  // sums of nothing
    for (int i = 0; i < a.rows && !c.add; ++i) {
      for (int j = 0; j < columns; ++j) c.data[i * c.row_stride + j] = c.bias ? c.bias[j] : 0;
    }
    return;
  }
  if (flop_counter != nullptr) *flop_counter += std::int64_t{2} * a.rows * a.columns * columns;
  const std::int64_t depth_cost = a.columns / 4 + 1;  // a multiply-add costs about a quarter
  if (a.rows >= columns) {
    parallel_for(a.rows, columns * depth_cost, [&](int begin, int end) {
      part(a.some_rows(begin, end - begin), 0, columns, c.from(begin, 0));
    });
  } else {
    const std::int64_t rows = std::max(a.rows, 4);  // fewer still wait for b to arrive
    parallel_for(groups_of(width, columns), rows * width * depth_cost, [&](int begin, int end) {
      const int first = begin * width;
      part(a, first, std::min(end * width, columns) - first, c.from(0, first));
    });
  }
}

}  // namespace

PackedMatrix::PackedMatrix(const Matrix& b)
    : rows(b.rows),
      columns(b.columns),
      width(panel_width()),
      panels(static_cast<std::size_t>(groups_of(width, columns)) * width * rows) {
  parallel_for(groups_of(width, columns), std::int64_t{3} * width * rows, [&](int begin, int end) {
    const int first = begin * width;
    pack_panels(b.some_columns(first, std::min(end * width, columns) - first),
                panels.data() + first * rows);
  });
}

void multiply(const Matrix& a, const PackedMatrix& b, const Product& c) {
  share_product(a, b.columns, b.width, c,
                [&](const Matrix& rows, int j, int n, const Product& out) {
                  multiply_panels(rows, b.panels.data() + j * b.rows, n, out);
                });
}

void multiply(const Matrix& a, const Matrix& b, const Product& c) {
  const auto share = [&](auto kernel) {
    share_product(a, b.columns, 64, c, [&](const Matrix& rows, int j, int n, const Product& out) {
      kernel(rows, b.some_columns(j, n), out);
    });
  };
  // OpenBLAS copies both sides first, which pays only when every dimension is large.
  if (std::min({a.rows, a.columns, b.columns}) < 128) return share(multiply_unpacked);
  const SerialBlas serial;
  share(blas_multiply);
}

void add_column_sums(const Matrix& x, float* sums) {
  constexpr int line = 16;  // threads do not share a cache line
  parallel_for(groups_of(line, x.columns), std::int64_t{line} * x.rows, [&](int begin, int end) {
    const int first = begin * line, last = std::min(end * line, x.columns);
    int i = 0;
    for (; i + 4 <= x.rows; i += 4) {
      const float *r0 = x.at(i, 0), *r1 = x.at(i + 1, 0), *r2 = x.at(i + 2, 0),
                  *r3 = x.at(i + 3, 0);
      for (int j = first; j < last; ++j) sums[j] += (r0[j] + r1[j]) + (r2[j] + r3[j]);
    }
    for (; i < x.rows; ++i) {
      for (int j = first; j < last; ++j) sums[j] += x.at(i, 0)[j];
    }
  });
}

}  // namespace heed::detail
