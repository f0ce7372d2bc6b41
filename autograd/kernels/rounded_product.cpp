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
constexpr int prefetch_words = 32 * line_words;              // enough to hide the wait for memory

template <class Dot>
constexpr bool is_int8 = Dot::precision == Precision::int8;
template <class Dot>
constexpr RoundedLayout one_block{Dot::precision, 1};

// A block of one row of `a` has 16 words for each pass. In int8, its scale follows, and then what
// its sums start from.
template <class Dot>
constexpr int scale_word = Dot::passes* block_lines;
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

// Some neighbouring columns of b, from one of its blocks on.
struct Strip {
  const float* words;
  std::ptrdiff_t panel_words;
  int blocks, columns;

  HWY_INLINE const float* at(int line, int vector) const {
    const int column = vector * lanes;
    return words + column / line_words * panel_words + line * line_words + column % line_words;
  }
};

// sums += one block of a's tile times the first block of b.
template <class Dot, int Rows, int Vectors, class Sum>
HWY_INLINE void add_block(const float* a, const Strip& b, Sum (&sums)[Rows][Vectors]) {
#pragma GCC unroll 2
  for (int s = 0; s < block_lines; ++s) {
#pragma GCC unroll 4
    for (int pass = 0; pass < Dot::passes; ++pass) {
      Vector weights[Vectors];
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        if (pass == 0 && j * lanes % line_words == 0)
          __builtin_prefetch(b.at(s, j) + prefetch_words);
        weights[j] = Dot::weights(hn::LoadU(floats, b.at(s, j)), pass);
      }
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) {
        const Vector x = all(a[i * row_words<Dot> + pass * block_lines + s]);
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) sums[i][j] = Dot::add(sums[i][j], weights[j], x);
      }
      // Loading the weights again for the next pass is cheaper than finding registers for them.
      if (Dot::passes > 1) asm("" ::: "memory");
    }
  }
}

// A block of int8 is summed exactly, in integers, and then scaled.
template <class Dot, int Rows, int Vectors>
HWY_INLINE void add_int8_block(const float* a, const Strip& b, Vector (&totals)[Rows][Vectors]) {
  const auto after_words = [&](int i, int n) HWY_ATTR {
    return all(a[i * row_words<Dot> + scale_word<Dot> + n]);
  };
  Ints sums[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    for (Ints& sum : sums[i]) sum = hn::BitCast(ints, after_words(i, 1));
  }
  add_block<Dot>(a, b, sums);
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      const Vector scale = after_words(i, 0) * hn::LoadU(floats, b.at(block_lines, j));
      totals[i][j] = hn::MulAdd(hn::ConvertTo(floats, sums[i][j]), scale, totals[i][j]);
    }
  }
}

template <class Dot, int Rows, int Vectors>
HWY_NOINLINE void multiply_tile(const float* a, Strip b, Product c) {
  Vector totals[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
    for (Vector& total : totals[i]) total = all(0);
    for (int j = 0; j < Vectors * lanes; j += 16) __builtin_prefetch(c.from(i, j).data, 1);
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
  HWY_ALIGN float result[Rows][Vectors * lanes];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) Whole{j * lanes}.store(result[i], totals[i][j]);
  }
  for (int i = 0; i < Rows; ++i) {
    float* row = c.data + i * c.row_stride;
    const float* base = c.add ? row : c.bias;
    for_each_vector(std::min(b.columns, Vectors * lanes), [&](auto at) HWY_ATTR {
      const Vector sum = Whole{at.index}.load(result[i]);
      at.store(row, base != nullptr ? sum + at.load(base) : sum);
    });
  }
}

// All of a's rows, which must be at most MostRows in the last tile, times one strip.
template <class Dot, int Vectors, int MostRows = tile_rows>
HWY_INLINE void multiply_strip(const float* a, int rows, const Strip& b, Product c) {
  for (; rows >= MostRows; rows -= MostRows) {
    multiply_tile<Dot, MostRows, Vectors>(a, b, c);
    a += b.blocks * tile_rows * row_words<Dot>;
    c.data += MostRows * c.row_stride;
  }
  if constexpr (MostRows > 1) {
    if (rows > 0) multiply_strip<Dot, Vectors, MostRows - 1>(a, rows, b, c);
  }
}

// A tile is four vectors wide if the registers allow it, and otherwise two. AVX2 has 16 registers,
// and the others 32.
template <class Dot>
HWY_INLINE void multiply_strips(const float* a, int rows, Strip b, const Product& c) {
  constexpr int wide_rows = HWY_TARGET == HWY_AVX2 ? 2 : tile_rows;
  const Strip whole = b;
  for (int j = 0; j < whole.columns;) {
    b.words = whole.at(0, j / lanes);
    b.columns = whole.columns - j;
    if (b.columns > 2 * lanes && (rows <= wide_rows || wide_rows == tile_rows)) {
      multiply_strip<Dot, 4, wide_rows>(a, rows, b, c.from(0, j));
      j += 4 * lanes;
    } else {
      multiply_strip<Dot, 2>(a, rows, b, c.from(0, j));
      j += 2 * lanes;
    }
  }
}

template <class Dot>
void multiply_with(const Matrix& a, const float* panels, int columns, const Product& c) {
  const RoundedLayout layout{Dot::precision, a.columns};
  const auto blocks_in = [](int depth) { return RoundedLayout{Dot::precision, depth}.blocks(); };
  const Buffer words(std::min(most_rows, a.rows + tile_rows - 1) * row_words<Dot> *
                     blocks_in(std::min(most_depth, a.columns)));
  for (int k = 0; k < a.columns; k += most_depth) {
    const int depth = std::min(most_depth, a.columns - k);
    const Strip b{panels + blocks_in(k) * layout.block_words(), layout.panel_words(),
                  blocks_in(depth), columns};
    const Product out = k == 0 ? c : Product{c.data, c.row_stride, true};
    for (int i = 0; i < a.rows; i += most_rows) {
      const int rows = std::min(most_rows, a.rows - i);
      round_rows<Dot>(a.some_rows(i, rows).some_columns(k, depth), b.blocks, words.data());
      multiply_strips<Dot>(words.data(), rows, b, out.from(i, 0));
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
