#pragma once

#include <cstdint>
#include <vector>

#include "datasets/batching.hpp"
#include "models/seq2seq.hpp"
#include "training/train.hpp"

namespace heed {

struct Seq2SeqTaskOptions {
  int batch_tokens = 1024;  // on a batch's longer side, padding included
  Seq2SeqLossOptions loss = {};
  std::uint64_t seed = 1;  // of the pairs' order
};

// A task for train() that teaches any Seq2Seq, in shuffled batches of similar lengths. Unless
// `valid` is empty, the validation loss is the mean for its tokens, without smoothing, so its
// exponential is the perplexity. The model must outlive the task.
TrainingTask seq2seq_task(const Seq2Seq& model, std::vector<TokenPair> pairs,
                          std::vector<TokenPair> valid, const Seq2SeqTaskOptions& options = {});

}  // namespace heed
