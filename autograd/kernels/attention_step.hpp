#pragma once

#include "autograd/kernels/attention_task.hpp"

namespace heed::detail {

// Tiled attention for one query in each sequence, without dropout: a step of generation. It costs
// little more than reading the keys and values, so it reads them once, in place, on as many threads
// as pay. Writes `context` [B, 1, heads, value_size].
void attend_one_step(const AttentionTask& task, float* context);

}  // namespace heed::detail
