#include "autograd/kernels/rounded_product.hpp"

#include "autograd/kernels/memory_pool.hpp"
#include "autograd/kernels/panels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "autograd/kernels/rounded_product.cpp"
#include <hwy/foreach_target.h>

#include "autograd/kernels/rounded_dots.hpp"

// The scheme is that of panels.cpp: a tile of the result stays in registers while its rows of a and
// its columns of b stream past. Here a is first rounded into words, tile by tile and within a tile
// block by block, so that it too is read in order.
HWY_BEFORE_NAMESPACE();
namespace heed::detail::HWY_NAMESPACE {
namespace rounded {

constexpr int tile_rows = 6;
constexpr int most_rows = 8 * tile_rows, most_depth = 2048;  // so much of `a` fits the L2 cache
constexpr int panel_vectors = line_words / lanes;

template <class Dot>
constexpr bool is_int8 = Dot::precision == Precision::int8;
template <class Dot>
constexpr RoundedLayout one_block{Dot::precision, 1};

// A block of one row of `a` has 16 words for each pass. In int8, its scale follows, and then what
// its sums start from.
template <class Dot>
constexpr int scale_word = (Dot::passes * block_lines);
template <class Dot>
constexpr int row_words = scale_word<Dot> + (is_int8<Dot> ? 2 : 0);

template <class Dot>
HWY_INLINE void round_bfloat16_block(const float* x, float* words) {
  for (int s = 0; s < block_lines; s += lanes) {
    const Vector numbers[2] = {Whole{s}.load(x), Whole{s + block_lines}.load(x)};
    for (int pass = 0; pass < Dot::passes; ++pass) {
      Whole{pass * block_lines + s}.store(words, Dot::activations(numbers, pass));
    }
  }
}

template <class Dot>
HWY_INLINE void round_int8_block(const float* x, float* words) {
  Vector largest = all(0), poison = all(0);  // which is NaN if a value is not finite
  for (int k = 0; k < int8_block; k += lanes) {
    largest = hn::Max(largest, hn::Abs(Whole{k}.load(x)));
    poison = poison + Whole{k}.load(x) * all(0);
  }
  largest = hn::MaxOfLanes(floats, largest);
  const Vector factor = int8_factor(largest);
  Ints total = hn::Zero(ints);
  for (int s = 0; s < block_lines; s += lanes) {
    Ints numbers[4];
    for (int n = 0; n < 4; ++n) {
      numbers[n] = hn::NearestInt(Whole{s + n * block_lines}.load(x) * factor);
      total = total + numbers[n];
    }
    for (int pass = 0; pass < Dot::passes; ++pass) {
      Whole{pass * block_lines + s}.store(words, Dot::activations(numbers, pass));
    }
  }
  const bool finite = hn::AllTrue(floats, poison == all(0));
  words[scale_word<Dot>] = finite ? hn::GetLane(largest) / 127 : NAN;
  // Σ w x = Σ (w + offset) x - offset Σ x
  const Ints start = hn::SumOfLanes(ints, total) * hn::Set(ints, -Dot::weight_offset);
  words[scale_word<Dot> + 1] = hn::GetLane(hn::BitCast(floats, start));
}

// words [tiles, blocks, tile_rows, row_words] = a, of at most most_rows rows.
template <class Dot>
HWY_NOINLINE void round_rows(const Matrix& a, int blocks, float* words) {
  constexpr int depth = one_block<Dot>.block_depth();
  HWY_ALIGN float copy[most_rows * depth];
  for (int block = 0; block < blocks; ++block) {
    Matrix part = a.some_columns(block * depth, std::min(depth, a.columns - block * depth));
    if (part.columns < depth || part.column_stride != 1) {
      if (part.columns < depth) std::fill_n(copy, a.rows * depth, 0.0F);
      copy_rows(part, copy, depth);
      part = {copy, a.rows, depth};
    }
    for (int i = 0; i < a.rows; ++i) {
      const int place = (i / tile_rows * blocks + block) * tile_rows + i % tile_rows;
      if constexpr (is_int8<Dot>) {
        round_int8_block<Dot>(part.at(i, 0), words + place * row_words<Dot>);
      } else {
        round_bfloat16_block<Dot>(part.at(i, 0), words + place * row_words<Dot>);
      }
    }
  }
}

// The panels of b that a tile takes, from one of their blocks on. They lie `gap` panels apart,
// because memory serves several distant streams much faster than one.
struct TilePanels {
  const float* words;
  std::ptrdiff_t panel_words;
  int blocks, gap;
  int columns;  // from the first of them to the end of b

  HWY_INLINE const float* at(int line, int vector) const {
    return words + vector / panel_vectors * gap * panel_words + line * line_words +
           vector % panel_vectors * lanes;
  }
};

// sums += the products of one pass over line s, of a's tile and the first block of b.
template <class Dot, int Rows, int Vectors, class Sum>
HWY_INLINE void add_line(const float* a, const TilePanels& b, int s, int pass,
                         Sum (&sums)[Rows][Vectors]) {
  Vector weights[Vectors];
#pragma GCC unroll 8
  for (int j = 0; j < Vectors; ++j) {
    if (pass == Dot::passes - 1 && j % panel_vectors == 0) {
      __builtin_prefetch(b.at(s, j) + one_block<Dot>.block_words());
    }
    weights[j] = Dot::weights(hn::LoadU(floats, b.at(s, j)), pass);
  }
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    const Vector x = all(a[i * row_words<Dot> + pass * block_lines + s]);
#pragma GCC unroll 8
    for (int j = 0; j < Vectors; ++j) sums[i][j] = Dot::add(sums[i][j], weights[j], x);
  }
}

// Each pass loads the block again, from the L1 cache. There are no registers to keep it in.
template <class Dot, int Rows, int Vectors, class Sum>
HWY_INLINE void add_block(const float* a, const TilePanels& b, Sum (&sums)[Rows][Vectors]) {
#pragma GCC unroll 4
  for (int pass = 0; pass < Dot::passes; ++pass) {
#pragma GCC unroll 1
    for (int s = 0; s < block_lines; ++s) add_line<Dot>(a, b, s, pass, sums);
  }
}

// A block of int8 is summed exactly, in integers, and then scaled.
template <class Dot, int Rows, int Vectors>
HWY_INLINE void add_int8_block(const float* a, const TilePanels& b,
                               Vector (&totals)[Rows][Vectors]) {
  const auto after_words = [&](int i, int n) HWY_ATTR {
    return all(a[i * row_words<Dot> + scale_word<Dot> + n]);
  };
  Ints sums[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
    for (Ints& sum : sums[i]) sum = hn::BitCast(ints, after_words(i, 1));
  }
  add_block<Dot>(a, b, sums);
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < Vectors; ++j) {
      const Vector scale = after_words(i, 0) * hn::LoadU(floats, b.at(block_lines, j));
      totals[i][j] = hn::MulAdd(hn::ConvertTo(floats, sums[i][j]), scale, totals[i][j]);
    }
  }
}

// Puts result [rows, panels, 16] in its place.
HWY_NOINLINE void store_tile(const float* result, int rows, int panels, const TilePanels& b,
                             const Product& c) {
  for (int i = 0; i < rows; ++i) {
    for (int panel = 0; panel < panels; ++panel, result += line_words) {
      const int column = panel * b.gap * line_words;
      const Product out = c.from(i, column);
      const float* base = out.add ? out.data : out.bias;
      const auto put = [&](auto at) HWY_ATTR {
        const Vector sum = Whole{at.index}.load(result);
        at.store(out.data, base != nullptr ? sum + at.load(base) : sum);
      };
      if (b.columns - column >= line_words) {
        for (int j = 0; j < line_words; j += lanes) put(Whole{j});
      } else {
        for_each_vector(b.columns - column, put);
      }
    }
  }
}

template <class Dot, int Rows, int Panels>
HWY_NOINLINE void multiply_tile(const float* a, const TilePanels& panels, const Product& c) {
  constexpr int vectors = Panels * panel_vectors;
  TilePanels b = panels;
  Vector totals[Rows][vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
    for (Vector& total : totals[i]) total = all(0);
    for (int j = 0; j < Panels; ++j) __builtin_prefetch(c.from(i, j * b.gap * line_words).data, 1);
  }
  for (int block = 0; block < b.blocks; ++block) {
    if constexpr (is_int8<Dot>) {
      add_int8_block<Dot>(a, b, totals);
    } else {
      add_block<Dot>(a, b, totals);
    }
    a += tile_rows * row_words<Dot>;
    b.words += one_block<Dot>.block_words();
  }
  HWY_ALIGN float result[Rows * vectors * lanes];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < vectors; ++j) Whole{(i * vectors + j) * lanes}.store(result, totals[i][j]);
  }
  store_tile(result, Rows, Panels, panels, c);
}

// All of a's rows, in tiles of Rows and then a smaller one.
template <class Dot, int Rows, int Panels>
HWY_INLINE void multiply_tiles(const float* a, int rows, const TilePanels& b, Product c) {
  for (; rows >= Rows; rows -= Rows) {
    multiply_tile<Dot, Rows, Panels>(a, b, c);
    a += b.blocks * tile_rows * row_words<Dot>;
    c.data += Rows * c.row_stride;
  }
  if constexpr (Rows > 1) {
    if (rows > 0) multiply_tiles<Dot, Rows - 1, Panels>(a, rows, b, c);
  }
}

// All of b's panels, so many at a time, and then one by one those that are left over.
template <class Dot, int Rows, int Panels>
HWY_INLINE void multiply_in_groups(const float* a, int rows, const TilePanels& b,
                                   const Product& c) {
  const int count = (b.columns + line_words - 1) / line_words, gap = count / Panels;
  const auto from = [&](int panel) {
    return TilePanels{b.words + panel * b.panel_words, b.panel_words, b.blocks, gap,
                      b.columns - panel * line_words};
  };
  for (int j = 0; j < gap; ++j) {
    multiply_tiles<Dot, Rows, Panels>(a, rows, from(j), c.from(0, j * line_words));
  }
  for (int j = gap * Panels; j < count; ++j) {
    multiply_tiles<Dot, Rows, 1>(a, rows, from(j), c.from(0, j * line_words));
  }
}

// A tile takes up to four panels, as many as leave its sums in registers.
template <class Dot>
HWY_INLINE void multiply_all_panels(const float* a, int rows, const TilePanels& b,
                                    const Product& c) {
  constexpr auto panels_in = [](int vectors) { return std::clamp(vectors / panel_vectors, 1, 4); };
  if (rows == 1) return multiply_in_groups<Dot, 1, panels_in(8)>(a, rows, b, c);
  if (rows == 2) return multiply_in_groups<Dot, 2, panels_in(4)>(a, rows, b, c);
  multiply_in_groups<Dot, tile_rows, panels_in(HWY_TARGET == HWY_AVX2 ? 2 : 4)>(a, rows, b, c);
}

template <class Dot>
void multiply_with(const Matrix& a, const float* panels, int columns, const Product& c) {
  const RoundedLayout layout{Dot::precision, a.columns};
  const auto blocks_in = [](int depth) { return RoundedLayout{Dot::precision, depth}.blocks(); };
  // A product of one tile is over so soon that threads would wait for each other at the pool.
  float one_tile[tile_rows * row_words<Dot> * (most_depth / one_block<Dot>.block_depth())];
  const Buffer more(a.rows > tile_rows ? std::size(one_tile) * (most_rows / tile_rows) : 0);
  float* words = a.rows > tile_rows ? more.data() : one_tile;
  for (int k = 0; k < a.columns; k += most_depth) {
    const int depth = std::min(most_depth, a.columns - k);
    const TilePanels b{panels + blocks_in(k) * layout.block_words(), layout.panel_words(),
                       blocks_in(depth), 1, columns};
    const Product out = k == 0 ? c : Product{c.data, c.row_stride, true};
    for (int i = 0; i < a.rows; i += most_rows) {
      const int rows = std::min(most_rows, a.rows - i);
      round_rows<Dot>(a.some_rows(i, rows).some_columns(k, depth), b.blocks, words);
      multiply_all_panels<Dot>(words, rows, b, out.from(i, 0));
    }
  }
}

}  // namespace rounded

void multiply_rounded(const Matrix& a, const float* panels, Precision precision, int columns,
                      const Product& c) {
  using rounded::multiply_with;
  auto* multiply =
      precision == Precision::int8 ? multiply_with<WidenedInt8> : multiply_with<WidenedBfloat16>;
  if (precision == Precision::int8 && native_int8()) multiply = multiply_with<NativeInt8>;
  if (precision != Precision::int8 && native_bfloat16()) multiply = multiply_with<NativeBfloat16>;
  multiply(a, panels, columns, c);
}

bool multiplies_bfloat16() { return native_bfloat16(); }

}  // namespace heed::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heed::detail {

HWY_EXPORT(multiply_rounded);
HWY_EXPORT(multiplies_bfloat16);

void multiply_rounded(const Matrix& a, const float* panels, Precision precision, int columns,
                      const Product& c) {
  HWY_DYNAMIC_DISPATCH(multiply_rounded)(a, panels, precision, columns, c);
}

bool multiplies_bfloat16() { return HWY_DYNAMIC_DISPATCH(multiplies_bfloat16)(); }

}  // namespace heed::detail
#endif
