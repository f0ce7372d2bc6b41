#pragma once

#include "autograd/kernels/attention_task.hpp"

namespace heed::detail {

// FlashAttention (Dao et al., 2022), on one thread. The heads that share a key/value head have
// Q * group queries between them, which are cut into spans. A span's queries share each block of
// keys and values while it is in the CPU's cache.
struct QuerySpan {
  int row, shared;  // the sequence, and its key/value head
  int index;
};
int span_count(const AttentionTask& task);

// Writes the span's part of `context` [B, Q, heads, value_size]. Unless it is null, `moments`
// [B, Q, heads, 2] gets each query's largest score m and 1 / Σ exp(score - m). Their sum as one
// log-sum-exp would lose digits when the scores are large.
void attend_span(const AttentionTask& task, const QuerySpan& span, float* context, float* moments);

// Each gradient has the shape of its tensor, and is null if it is not wanted.
struct SpanGradients {
  const float *context, *moments, *dcontext;
  float* dqueries = nullptr;                                     // the span's part is written
  float *dkeys = nullptr, *dvalues = nullptr, *dbias = nullptr;  // these are added to
};
void attend_span_backward(const AttentionTask& task, const QuerySpan& span, const SpanGradients& g);

}  // namespace heed::detail
