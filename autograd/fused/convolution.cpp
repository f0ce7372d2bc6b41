#include "autograd/fused/convolution.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "autograd/graph.hpp"
#include "autograd/kernels/gemm.hpp"
#include "autograd/kernels/windows.hpp"
#include "autograd/ops.hpp"

// Convolution as a matrix product (im2col). For one group, let X [depth, positions] have a column
// for each window of each image, which holds that window in all the group's input channels. With
// the weights as W [outputs, depth] and the result as Y [outputs, positions]:
//
//   Y = W X + b        dX = Wᵀ dY        dWᵀ = X dYᵀ        dbᵀ = 1 dYᵀ
//
// X repeats each pixel once for every tap, so it is never stored whole. A tile of its columns is
// collected, multiplied while it is still in the cache, and dropped.

namespace heed::detail {

namespace {

// Two of the widest panels of a product. A tile may span several small images.
constexpr int tile_columns = 128;

// One group's share of a tensor [B, channels, height, width], read as the matrix X or Y.
class WindowMatrix {
 public:
  WindowMatrix(const Shape& shape, const Windows& windows, int groups)
      : image_size_(shape.without(0).numel()),
        group_size_(image_size_ / groups),
        across_(windows.columns()),
        step_(across_ > 1 ? windows.stride.width : 1),
        corners_(windows.corners()) {
    const std::vector<int> taps = windows.taps();
    rows_.reserve(shape[1] / groups * taps.size());
    for (int channel = 0; channel < shape[1] / groups; ++channel) {
      for (int tap : taps) rows_.push_back(channel * shape[2] * shape[3] + tap);
    }
  }

  int rows() const { return static_cast<int>(rows_.size()); }
  int windows() const { return static_cast<int>(corners_.size()); }              // in one image
  Buffer new_tile() const { return Buffer((rows_.size() + 1) * tile_columns); }  // and a spare row

  // Which columns of which group.
  struct Tile {
    int group, first, count;
  };
  Matrix read(const float* x, const Tile& tile, const Buffer& into) const {
    collect(x + tile.group * group_size_, {rows_, runs(tile), step_}, into.data());
    return {into.data(), rows(), tile.count};
  }
  void write(const Buffer& from, const Tile& tile, float* x, bool add, const float* bias) const {
    spread(from.data(), {rows_, runs(tile), step_}, x + tile.group * group_size_, add, bias);
  }

 private:
  // A run for each row of windows, joined to the one before it where it carries straight on.
  std::vector<Scattered::Run> runs(const Tile& tile) const {
    std::vector<Scattered::Run> found;
    for (int column = tile.first, end = tile.first + tile.count; column < end;) {
      const int offset = column / windows() * image_size_ + corners_[column % windows()];
      const int length = std::min(across_ - column % across_, end - column);
      if (step_ == 1 && !found.empty() && found.back().offset + found.back().length == offset) {
        found.back().length += length;
      } else {
        found.push_back({offset, length});
      }
      column += length;
    }
    return found;
  }

  int image_size_, group_size_, across_, step_;
  std::vector<int> corners_, rows_;
};

// The three products.
class Convolution {
  using Tile = WindowMatrix::Tile;

 public:
  Convolution(const Shape& x, const Shape& y, const Windows& windows, int groups)
      : x_(x, windows, groups),
        y_(y, {{y[2], y[3]}, 1, 1, 1}, groups),
        groups_(groups),
        images_(x[0]),
        depth_(x_.rows()),
        outputs_(y_.rows()) {}

  void forward(const float* x, const float* weight, const float* bias, float* y) const {
    parallel_for(tiles(), cost(tile_columns), [&](int begin, int end) {
      const Buffer in = x_.new_tile(), out = y_.new_tile();
      for_each_tile(first_column(begin), first_column(end), [&](const Tile& tile) {
        const int first_output = tile.group * outputs_;
        multiply({weight + first_output * depth_, outputs_, depth_}, x_.read(x, tile, in),
                 {out.data(), tile.count});
        y_.write(out, tile, y, false, bias != nullptr ? bias + first_output : nullptr);
      });
    });
  }

  // Windows overlap, so each thread takes whole images.
  void add_input_gradient(const float* dy, const Tensor& weight, float* dx) const {
    const Tensor transposed = transpose(reshape(weight, {groups_, outputs_, depth_}));
    parallel_for(images_, cost(x_.windows()), [&](int begin, int end) {
      const Buffer in = x_.new_tile(), out = y_.new_tile();
      for_each_tile(begin * x_.windows(), end * x_.windows(), [&](const Tile& tile) {
        multiply({transposed.data() + tile.group * depth_ * outputs_, depth_, outputs_},
                 y_.read(dy, tile, out), {in.data(), tile.count});
        x_.write(in, tile, dx, true, nullptr);
      });
    });
  }

  // [groups, outputs, depth + 1]: dW, with db as a last column, which a row of ones under X gives.
  // Each part of the tiles has a sum of its own. There is a part for each thread, or more if a sum
  // would otherwise be long enough to drift.
  Tensor parameter_gradients(const float* x, const float* dy) const {
    const int parts = std::max(parallel_parts(tiles(), cost(tile_columns), std::max(tiles(), 1)),
                               tiles() / long_sum + 1);
    Tensor total = zeros({groups_, depth_ + 1, outputs_});
    const std::ptrdiff_t size = total.numel();
    const Buffer sums(parts * size);
    const auto start = [&](std::int64_t part) { return first_column(tiles() * part / parts); };
    parallel_for(parts, cost(tile_columns) * tiles() / parts, [&](int begin, int end) {
      const Buffer in = x_.new_tile(), out = y_.new_tile();
      for (int part = begin; part < end; ++part) {
        float* sum = sums.data() + part * size;
        std::fill_n(sum, size, 0.0F);
        for_each_tile(start(part), start(part + 1), [&](const Tile& tile) {
          x_.read(x, tile, in);
          std::fill_n(in.data() + std::ptrdiff_t{depth_} * tile.count, tile.count, 1.0F);
          multiply({in.data(), depth_ + 1, tile.count}, y_.read(dy, tile, out).transposed(),
                   {sum + tile.group * (size / groups_), outputs_, true});
        });
      }
    });
    add_column_sums({sums.data(), parts, total.numel()}, total.mutable_data());
    return transpose(total);
  }

 private:
  std::int64_t positions() const { return std::int64_t{images_} * x_.windows(); }
  int tiles() const { return static_cast<int>((positions() + tile_columns - 1) / tile_columns); }
  int first_column(std::int64_t tile) const {
    return static_cast<int>(std::min(tile * tile_columns, positions()));
  }
  std::int64_t cost(std::int64_t columns) const {
    return columns * groups_ * depth_ * (outputs_ / 4 + 2);
  }

  template <class Body>
  void for_each_tile(int begin, int end, const Body& body) const {
    for (int count = 0; begin < end; begin += count) {
      count = std::min(tile_columns, end - begin);
      for (int group = 0; group < groups_; ++group) body(Tile{group, begin, count});
    }
  }

  WindowMatrix x_, y_;
  int groups_, images_, depth_, outputs_;  // the last two of one group
};

}  // namespace

Tensor fused_convolution(const Tensor& x, const Tensor& weight, const Tensor& bias,
                         const Windows& windows, int groups) {
  Tensor y = Tensor::uninitialized({x.size(0), weight.size(0), windows.rows(), windows.columns()});
  Convolution convolution(x.shape(), y.shape(), windows, groups);
  convolution.forward(x.data(), weight.data(), bias.defined() ? bias.data() : nullptr,
                      y.mutable_data());
  auto backward = [convolution = std::move(convolution), x = Saved(x), weight = Saved(weight)](
                      const Tensor& dy, Gradients& dx) {
    if (dx[0].wanted()) convolution.add_input_gradient(dy.data(), weight, dx[0].data());
    if (!dx[1].wanted() && !dx[2].wanted()) return;
    const Tensor both = convolution.parameter_gradients(x->data(), dy.data());
    dx[1] += reshape(narrow(both, -1, 0, both.size(-1) - 1), weight->shape());
    dx[2] += reshape(select(both, -1, -1), {weight->size(0)});
  };
  return record("convolution", y, {x, weight, bias}, std::move(backward));
}

}  // namespace heed::detail
