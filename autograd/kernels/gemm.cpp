#include "autograd/kernels/gemm.hpp"

#include <algorithm>

#include "autograd/kernels/blas.hpp"
#include "autograd/kernels/panels.hpp"
#include "autograd/kernels/parallel.hpp"
#include "autograd/runtime.hpp"

namespace heed::detail {
namespace {

int groups_of(int size, int count) { return (count + size - 1) / size; }

// A multiply-add costs about a quarter of a unit. Fewer than four rows still wait for b to arrive.
std::int64_t product_cost(std::int64_t rows, int columns, int depth) {
  return std::max<std::int64_t>(rows, 4) * columns * (depth / 4 + 1);
}

// Shares c = a b among threads: calls part(rows of a, first column, columns, where they go).
// Columns are only cut at multiples of `width`. A part runs well from `grain` rows or columns up.
template <class Part>
void share_product(const Matrix& a, int columns, int width, int grain, const Product& c,
                   const Part& part) {
  if (a.rows == 0 || columns == 0) return;
  if (a.columns == 0) {  // sums of nothing
    for (int i = 0; i < a.rows && !c.add; ++i) {
      for (int j = 0; j < columns; ++j) c.data[i * c.row_stride + j] = c.bias ? c.bias[j] : 0;
    }
    return;
  }
  if (flop_counter != nullptr) *flop_counter += std::int64_t{2} * a.rows * a.columns * columns;
  const auto some_rows = [&](int begin, int end) {
    part(a.some_rows(begin, end - begin), 0, columns, c.from(begin, 0));
  };
  const auto some_panels = [&](int begin, int end) {
    const int first = begin * width;
    part(a, first, std::min(end * width, columns) - first, c.from(0, first));
  };
  if (a.rows >= columns) {
    parallel_for(a.rows, product_cost(4, columns, a.columns) / 4, some_rows, grain);
  } else {
    parallel_for(groups_of(width, columns), product_cost(a.rows, width, a.columns), some_panels,
                 groups_of(width, grain));
  }
}

// A weight's gradient is a small result summed over many tokens. Each part takes some of the
// tokens, so that no two read the same data, and their results are added up afterwards.
void multiply_in_depth(const Matrix& a, const Matrix& b, const Product& c, int parts) {
  const int size = a.rows * b.columns;
  const Buffer results(static_cast<std::size_t>(parts) * size);
  const auto some_depth = [&](int part, int /*end*/) {
    const int first = static_cast<int>(std::int64_t{a.columns} * part / parts);
    const int count = static_cast<int>(std::int64_t{a.columns} * (part + 1) / parts) - first;
    multiply(a.some_columns(first, count), b.some_rows(first, count),
             {results.data() + part * size, b.columns, false, part == 0 ? c.bias : nullptr});
  };
  run_in_parts(parts, parts, RangeFunction(some_depth));
  parallel_for(a.rows, std::int64_t{parts} * b.columns, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      float* row = c.data + i * c.row_stride;
      if (!c.add) std::fill_n(row, b.columns, 0.0F);
      add_column_sums({results.data() + i * b.columns, parts, b.columns, size}, row);
    }
  });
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
  share_product(a, b.columns, b.width, 64, c,
                [&](const Matrix& rows, int j, int n, const Product& out) {
                  multiply_panels(rows, b.panels.data() + j * b.rows, n, out);
                });
}

void multiply(const Matrix& a, const Matrix& b, const Product& c) {
  const bool small_result = std::int64_t{a.rows} * b.columns <= 1 << 17;  // it fits the L2 cache
  if (small_result && a.columns >= 2 * std::max({a.rows, b.columns, 128, 32 * thread_count()})) {
    const int parts = parallel_parts(a.columns / 64, product_cost(a.rows, b.columns, 64), 4);
    if (parts > 1) return multiply_in_depth(a, b, c, parts);
  }
  const auto share = [&](auto kernel, int grain) {
    share_product(a, b.columns, 64, grain, c,
                  [&](const Matrix& rows, int j, int n, const Product& out) {
                    kernel(rows, b.some_columns(j, n), out);
                  });
  };
  // OpenBLAS copies both sides first, which pays only when every dimension is large: the more so,
  // the wider our own panels are.
  const int large = panel_width() >= 64 ? 512 : 128;
  if (std::min({a.rows, a.columns, b.columns}) < large) return share(multiply_unpacked, 192);
  const SerialBlas serial;
  share(blas_multiply, 1024);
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
