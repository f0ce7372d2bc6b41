#include "autograd/kernels/panels.hpp"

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

template <int Rows>
HWY_INLINE void multiply_tile(const Matrix& a, const float* panel, std::ptrdiff_t panel_stride,
                              const Product& c) {
  Vector sums[Rows][tile_vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    for (int j = 0; j < tile_vectors; ++j) sums[i][j] = all(0);
    for (int j = 0; j < width; j += 16) __builtin_prefetch(c.data + i * c.row_stride + j, 1);
  }
  const float* column = a.data;
#pragma GCC unroll 4
  for (int k = a.columns; k > 0; --k, column += a.column_stride, panel += panel_stride) {
    Vector b[tile_vectors];
    for (int j = 0; j < tile_vectors; ++j) b[j] = Whole{j * lanes}.load(panel);
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const Vector factor = all(column[i * a.row_stride]);
      for (int j = 0; j < tile_vectors; ++j) sums[i][j] = hn::MulAdd(factor, b[j], sums[i][j]);
    }
  }
  const Product out = c;  // a copy, which the stores below cannot alias
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    float* row = out.data + i * out.row_stride;
    const float* base = out.add ? row : out.bias;
#pragma GCC unroll 4
    for (int j = 0; j < tile_vectors; ++j) {
      const Whole at{j * lanes};
      at.store(row, base != nullptr ? sums[i][j] + at.load(base) : sums[i][j]);
    }
  }
}

// All of a's rows times one panel's full width.
HWY_NOINLINE void multiply_full_panel(Matrix a, const float* panel, std::ptrdiff_t stride,
                                      Product c) {
  for (; a.rows >= tile_rows; a = a.some_rows(tile_rows, a.rows - tile_rows)) {
    multiply_tile<tile_rows>(a, panel, stride, c);
    c.data += tile_rows * c.row_stride;
  }
  if (a.rows == 1) multiply_tile<1>(a, panel, stride, c);
  if (a.rows == 2) multiply_tile<2>(a, panel, stride, c);
  if (a.rows == 3) multiply_tile<3>(a, panel, stride, c);
  if (a.rows == 4) multiply_tile<4>(a, panel, stride, c);
  if (a.rows == 5) multiply_tile<5>(a, panel, stride, c);
}

// The last panel may be narrower, and goes through a buffer.
HWY_NOINLINE void multiply_narrow_panel(const Matrix& a, const float* panel, int columns,
                                        const Product& c) {
  HWY_ALIGN float wide[block_rows * width];
  multiply_full_panel(a, panel, width, {wide, width});
  for (int i = 0; i < a.rows; ++i) {
    float* row = c.data + i * c.row_stride;
    const float* base = c.add ? row : c.bias;
    for_each_vector(columns, [&](auto at) HWY_ATTR {
      const Vector sum = at.load(wide + i * width);
      at.store(row, base != nullptr ? sum + at.load(base) : sum);
    });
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

void pack_panels(const Matrix& b, float* panels) {
  for (int j = 0; j < b.columns; j += width, panels += b.rows * width) {
    const int columns = std::min(width, b.columns - j);
    if (columns < width) std::fill_n(panels, b.rows * width, 0.0F);
    if (b.column_stride == 1) {
      for (int k = 0; k < b.rows; ++k) {
        for_each_vector(columns, [&](auto at) HWY_ATTR {
          Whole{at.index}.store(panels + k * width, at.load(b.at(k, j)));
        });
      }
    } else {
      for (int first = 0; first < b.rows; first += 64) {
        const int last = std::min(first + 64, b.rows);
        for (int column = 0; column < columns; ++column) {
          const float* from = b.at(0, j + column);
#pragma GCC unroll 8
          for (int k = first; k < last; ++k) panels[k * width + column] = from[k];
        }
      }
    }
  }
}

void multiply_panels(const Matrix& a, const float* panels, int columns, const Product& c) {
  for_each_block(
      a, columns, c, [&](const Matrix& block, int k, int j, const Product& out) HWY_ATTR {
        const float* panel = panels + static_cast<std::ptrdiff_t>(j) * a.columns + k * width;
        if (columns - j >= width) return multiply_full_panel(block, panel, width, out);
        multiply_narrow_panel(block, panel, columns - j, out);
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
  if (a.rows <= 2 && a.column_stride == 1 && b.row_stride == 1) return multiply_by_dots(a, b, c);
  HWY_ALIGN float panel[block_depth * width];
  for_each_block(
      a, b.columns, c, [&](const Matrix& block, int k, int j, const Product& out) HWY_ATTR {
        const int columns = std::min(width, b.columns - j);
        if (columns == width && b.column_stride == 1 && (block.rows <= tile_rows || b.rows <= 32)) {
          return multiply_full_panel(block, b.at(k, j), b.row_stride,
                                     out);  // too brief to pack for
        }
        HWY_NAMESPACE::pack_panels(b.some_rows(k, block.columns).some_columns(j, columns), panel);
        if (columns == width) return multiply_full_panel(block, panel, width, out);
        multiply_narrow_panel(block, panel, columns, out);
      });
}

int panel_width() { return width; }

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(panel_width);
HWY_EXPORT(pack_panels);
HWY_EXPORT(multiply_panels);
HWY_EXPORT(multiply_unpacked);

int panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width)(); }

void pack_panels(const Matrix& b, float* panels) { HWY_DYNAMIC_DISPATCH(pack_panels)(b, panels); }

void multiply_panels(const Matrix& a, const float* panels, int columns, const Product& c) {
  HWY_DYNAMIC_DISPATCH(multiply_panels)(a, panels, columns, c);
}

void multiply_unpacked(const Matrix& a, const Matrix& b, const Product& c) {
  HWY_DYNAMIC_DISPATCH(multiply_unpacked)(a, b, c);
}

}  // namespace heed::detail
#endif
