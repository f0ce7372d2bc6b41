#include "autograd/kernels/panels.hpp"

#include "autograd/kernels/memory_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/panels.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {

// A tile of the result stays in registers while a's rows and one panel stream past: 6 rows of 2
// vectors in AVX2's 16 registers, or of 4 where there are 32.
constexpr int tile_rows = 6;
constexpr int tile_vectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;
constexpr int width = tile_vectors * lanes;
constexpr int block_depth = std::min(256, 8192 / width);  // this much of a panel fits the L1 cache
constexpr int block_rows = 32 * tile_rows;                // and this much of `a` the L2 cache

// Rows × Vectors of the result, whose columns begin at `first`: a Whole vector or a Tail.
template <int Rows, int Vectors, class Place>
HWY_INLINE void multiply_tile(const Matrix& a, const float* b, std::ptrdiff_t b_stride, Place first,
                              const Product& c) {
  Vector sums[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    for (int j = 0; j < Vectors; ++j) sums[i][j] = all(0);
    for (int j = 0; j < Vectors * lanes; j += 16) {
      __builtin_prefetch(c.data + i * c.row_stride + j, 1);
    }
  }
  const float* column = a.data;
#pragma GCC unroll 4
  for (int k = a.columns; k > 0; --k, column += a.column_stride, b += b_stride) {
    Vector row[Vectors];
    for (int j = 0; j < Vectors; ++j) row[j] = first.load(b + j * lanes);
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const Vector factor = all(column[i * a.row_stride]);
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(factor, row[j], sums[i][j]);
    }
  }
  const Product out = c;  // a copy, which the stores below cannot alias
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    float* row = out.data + i * out.row_stride;
    const float* base = out.add ? row : out.bias;
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      const Vector sum = base != nullptr ? sums[i][j] + first.load(base + j * lanes) : sums[i][j];
      first.store(row + j * lanes, sum);
    }
  }
}

// All of a's rows times a strip of b.
template <int Vectors, class Place>
HWY_NOINLINE void multiply_strip(Matrix a, const float* b, std::ptrdiff_t b_stride, Place first,
                                 Product c) {
  for (; a.rows >= tile_rows; a = a.some_rows(tile_rows, a.rows - tile_rows)) {
    multiply_tile<tile_rows, Vectors>(a, b, b_stride, first, c);
    c.data += tile_rows * c.row_stride;
  }
  if (a.rows == 1) multiply_tile<1, Vectors>(a, b, b_stride, first, c);
  if (a.rows == 2) multiply_tile<2, Vectors>(a, b, b_stride, first, c);
  if (a.rows == 3) multiply_tile<3, Vectors>(a, b, b_stride, first, c);
  if (a.rows == 4) multiply_tile<4, Vectors>(a, b, b_stride, first, c);
  if (a.rows == 5) multiply_tile<5, Vectors>(a, b, b_stride, first, c);
}

// A panel that is not full, such as one head of attention, goes in narrower strips.
HWY_INLINE void multiply_panel(const Matrix& a, const float* b, std::ptrdiff_t b_stride,
                               int columns, const Product& c) {
  if (columns >= width) return multiply_strip<tile_vectors>(a, b, b_stride, Whole{0}, c);
  int j = 0;
  if (columns >= 2 * lanes) {
    multiply_strip<2>(a, b, b_stride, Whole{0}, c);
    j = 2 * lanes;
  }
  for (; j < columns; j += lanes) {
    multiply_strip<1>(a, b + j, b_stride, Tail{0, std::min(lanes, columns - j)}, c.from(0, j));
  }
}

// Calls visit(block of a, first row of b, first column of b, where the block's product goes).
template <class Visit>
HWY_INLINE void for_each_block(const Matrix& a, int columns, const Product& c, const Visit& visit) {
  for (int i = 0; i < a.rows; i += block_rows) {
    const Matrix rows = a.some_rows(i, std::min(block_rows, a.rows - i));
    for (int k = 0; k < a.columns; k += block_depth) {
      const Matrix block = rows.some_columns(k, std::min(block_depth, a.columns - k));
      const Product out = k == 0 ? c : Product{c.data, c.row_stride, true};
      for (int j = 0; j < columns; j += width) visit(block, k, j, out.from(i, j));
    }
  }
}

// panel[k, j] = x(j, k), in squares of 4 by 4. The panel's rows lie `stride` apart.
HWY_INLINE void transpose_into(const Matrix& x, float* panel, int stride) {
  int rows = 0, columns = 0;  // that the squares cover
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<float> four;
  rows = x.rows / 4 * 4;
  columns = x.columns / 4 * 4;
  for (int first = 0; first < columns; first += 64) {
    for (int j = 0; j < rows; j += 4) {
      for (int k = first; k < std::min(first + 64, columns); k += 4) {
        const float* from = x.data + j * x.row_stride + k;
        const auto row = [&](int i) HWY_ATTR { return hn::LoadU(four, from + i * x.row_stride); };
        const auto weave = [&](auto even, auto odd, float* to) HWY_ATTR {
          hn::StoreU(hn::InterleaveLower(four, even, odd), four, to);
          hn::StoreU(hn::InterleaveUpper(four, even, odd), four, to + stride);
        };
        const auto r0 = row(0), r1 = row(1), r2 = row(2), r3 = row(3);
        float* to = panel + k * stride + j;
        weave(hn::InterleaveLower(four, r0, r2), hn::InterleaveLower(four, r1, r3), to);
        weave(hn::InterleaveUpper(four, r0, r2), hn::InterleaveUpper(four, r1, r3),
              to + 2 * stride);
      }
    }
  }
#endif
  for (int j = 0; j < x.rows; ++j) {
    for (int k = j < rows ? columns : 0; k < x.columns; ++k) panel[k * stride + j] = *x.at(j, k);
  }
}

void pack_panels(const Matrix& b, float* panels) {
  for (int j = 0; j < b.columns; j += width, panels += b.rows * width) {
    const int columns = std::min(width, b.columns - j);
    if (b.column_stride == 1) {
      for (int k = 0; k < b.rows; ++k) {
        for_each_vector(columns, [&](auto at) HWY_ATTR {
          Whole{at.index}.store(panels + k * width, at.load(b.at(k, j)));
        });
      }
    } else {
      transpose_into(b.some_columns(j, columns).transposed(), panels, width);
    }
  }
}

void copy_rows(const Matrix& x, float* to, int stride) {
  if (x.column_stride != 1) return transpose_into(x.transposed(), to, stride);
  for (int i = 0; i < x.rows; ++i) {
    for_each_vector(x.columns,
                    [&](auto at) HWY_ATTR { at.store(to + i * stride, at.load(x.at(i, 0))); });
  }
}

void multiply_panels(const Matrix& a, const float* panels, int columns, const Product& c) {
  for_each_block(
      a, columns, c, [&](const Matrix& block, int k, int j, const Product& out) HWY_ATTR {
        const float* panel = panels + static_cast<std::ptrdiff_t>(j) * a.columns + k * width;
        multiply_panel(block, panel, width, columns - j, out);
      });
}

// For a row or two, dot products with b's contiguous columns beat transposing it.
void multiply_by_dots(const Matrix& a, const Matrix& b, const Product& c) {
  for (int i = 0; i < a.rows; ++i) {
    float* row = c.data + i * c.row_stride;
    const float* base = c.add ? row : c.bias;
    for (int j = 0; j < b.columns; ++j) {
      Vector sum = all(0);
      for_each_vector(a.columns, [&](auto at) HWY_ATTR {
        sum = hn::MulAdd(at.load(a.at(i, 0)), at.load(b.at(0, j)), sum);
      });
      row[j] = sum_of(sum) + (base != nullptr ? base[j] : 0);
    }
  }
}

void multiply_unpacked(const Matrix& a, const Matrix& b, const Product& c) {
  if (a.rows <= 2 && a.column_stride == 1 && b.row_stride == 1 && a.columns <= long_sum * lanes) {
    return multiply_by_dots(a, b, c);
  }
  HWY_ALIGN float panel[block_depth * width];
  for_each_block(
      a, b.columns, c, [&](const Matrix& block, int k, int j, const Product& out) HWY_ATTR {
        const int columns = std::min(width, b.columns - j);
        const bool brief = block.rows <= tile_rows || b.rows <= 32;  // too brief to pack for
        if (brief && b.column_stride == 1) {
          return multiply_panel(block, b.at(k, j), b.row_stride, columns, out);
        }
        HWY_NAMESPACE::pack_panels(b.some_rows(k, block.columns).some_columns(j, columns), panel);
        multiply_panel(block, panel, width, columns, out);
      });
}

// Rows of a, each dotted with four columns of b that lie `gap` columns apart. Memory serves four
// distant streams faster than one.
template <int Rows>
HWY_INLINE void dot_four_columns(const Matrix& a, const Matrix& b, int column, int gap,
                                 const Product& c) {
  Vector sums[Rows][4];
  for (auto& row : sums) {
    for (Vector& sum : row) sum = all(0);
  }
  for_each_vector(a.columns, [&](auto at) HWY_ATTR {
    Vector weights[4];
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      const float* values = b.data + (column + j * gap) * b.column_stride;
      __builtin_prefetch(values + at.index + 128);
      weights[j] = at.load(values);
    }
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
      const Vector x = at.load(a.data + i * a.row_stride);
      for (int j = 0; j < 4; ++j) sums[i][j] = hn::MulAdd(x, weights[j], sums[i][j]);
    }
  });
#pragma GCC unroll 4
  for (int i = 0; i < Rows; ++i) {
    float* row = c.data + i * c.row_stride;
    const float* base = c.add ? row : c.bias;
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      const int at = column + j * gap;
      row[at] = sum_of(sums[i][j]) + (base != nullptr ? base[at] : 0);
    }
  }
}

// With few rows the time goes on waiting for b, so its contiguous columns are used as they lie.
void stream_by_dots(const Matrix& a, const Matrix& b, const Product& c) {
  constexpr int most_rows = HWY_TARGET == HWY_AVX2 ? 2 : 4;  // whose sums fit the registers
  const int gap = b.columns / 4;
  for (int j = 0; j < gap; ++j) {
    for (int i = 0; i < a.rows; i += most_rows) {
      const Matrix rows = a.some_rows(i, std::min(most_rows, a.rows - i));
      if (rows.rows == 1) dot_four_columns<1>(rows, b, j, gap, c.from(i, 0));
      if (rows.rows == 2) dot_four_columns<2>(rows, b, j, gap, c.from(i, 0));
      if (rows.rows == 3) dot_four_columns<3>(rows, b, j, gap, c.from(i, 0));
      if (rows.rows == 4) dot_four_columns<4>(rows, b, j, gap, c.from(i, 0));
    }
  }
  multiply_by_dots(a, b.some_columns(4 * gap, b.columns % 4), c.from(0, 4 * gap));
}

// With many rows, each panel is packed just before its turn, and stays in the L2 cache while they
// all pass.
void multiply_streaming(const Matrix& a, const Matrix& b, const Product& c) {
  constexpr int few_rows = 24;
  if (a.rows <= few_rows && a.column_stride == 1 && b.row_stride == 1) {
    return stream_by_dots(a, b, c);
  }
  constexpr int most_depth = (1 << 17) / width;  // a panel of 512 KiB
  const Buffer panel(static_cast<std::size_t>(std::min(most_depth, a.columns)) * width);
  for (int j = 0; j < b.columns; j += width) {
    const int columns = std::min(width, b.columns - j);
    for (int k = 0; k < a.columns; k += most_depth) {
      const int depth = std::min(most_depth, a.columns - k);
      HWY_NAMESPACE::pack_panels(b.some_rows(k, depth).some_columns(j, columns), panel.data());
      const Product out = k == 0 ? c : Product{c.data, c.row_stride, true};
      multiply_panel(a.some_columns(k, depth), panel.data(), width, columns, out.from(0, j));
    }
  }
}

int panel_width() { return width; }

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(panel_width);
HWY_EXPORT(pack_panels);
HWY_EXPORT(copy_rows);
HWY_EXPORT(multiply_panels);
HWY_EXPORT(multiply_unpacked);
HWY_EXPORT(multiply_streaming);

int panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width)(); }

void pack_panels(const Matrix& b, float* panels) { HWY_DYNAMIC_DISPATCH(pack_panels)(b, panels); }

void copy_rows(const Matrix& x, float* to, int stride) {
  HWY_DYNAMIC_DISPATCH(copy_rows)(x, to, stride);
}

void multiply_panels(const Matrix& a, const float* panels, int columns, const Product& c) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(a, panels, columns, c);
}

void multiply_unpacked(const Matrix& a, const Matrix& b, const Product& c) {
  HWY_DYNAMIC_DISPATCH(multiply_unpacked)(a, b, c);
}

void multiply_streaming(const Matrix& a, const Matrix& b, const Product& c) {
  HWY_DYNAMIC_DISPATCH(multiply_streaming)(a, b, c);
}

}  // namespace heed::detail
#endif
