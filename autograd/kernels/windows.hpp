#pragma once

#include <span>

namespace heed::detail {

// Kernels for the sliding windows of convolution and pooling. They run on one thread.

// A matrix whose elements lie scattered in a tensor. Each row is a series of runs, and element k
// of a run in row i is at rows[i] + run.offset + k * step.
struct Scattered {
  struct Run {
    int offset, length;
  };
  std::span<const int> rows;
  std::span<const Run> runs;
  int step;
};

// Copies those elements of x into a contiguous matrix.
void collect(const float* x, const Scattered& places, float* matrix);
// The reverse. It adds to what is in x, or else overwrites it, with bias[i] (unless that is null)
// added to row i.
void spread(const float* matrix, const Scattered& places, float* x, bool add, const float* bias);

// For each window i, y[i] is the largest of x[corners[i] + tap] over the taps, and winners[i] is
// its index in x. Of equals the first wins; NaN beats numbers.
void window_maxima(const float* x, std::span<const int> corners, std::span<const int> taps,
                   float* y, int* winners);

}  // namespace heed::detail
