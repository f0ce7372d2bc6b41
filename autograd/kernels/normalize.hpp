#pragma once

namespace heed::detail {

// Layer normalisation of one row of n numbers, on one thread.

// y = weight (x - mean) / √(variance + epsilon) + bias. Writes the mean and the reciprocal of that
// root to moments[0] and moments[1]. A null bias makes it RMS norm, in which the mean counts as 0.
void normalize_row(const float* x, const float* weight, const float* bias, float epsilon, float* y,
                   float* moments, int n);

// Writes dx, and adds to dweight and dbias, which is null for RMS norm.
void normalize_row_backward(const float* x, const float* weight, const float* moments,
                            const float* dy, float* dx, float* dweight, float* dbias, int n);

}  // namespace heed::detail
