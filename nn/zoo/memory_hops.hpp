#pragma once

#include "nn/attention.hpp"
#include "nn/embedding.hpp"

namespace heed {

struct MemoryHopsOptions {
  int hops = 3;
  int max_age = 50;               // ages are below this
  bool position_encoding = true;  // or else a sentence is a bag of words
};

// The reader of an end-to-end memory network (Sukhbaatar et al., 2015). A sentence is the sum of
// its words' vectors, each weighted by its place, plus a vector for the sentence's age. Starting
// from the question u, each hop reads the sentences once:
//
//   p = softmax_i(u · m_i),   u ← u + Σ p_i c_i
//
// The tables are tied to their neighbours: hop k has its keys m from table k, and its values c from
// table k + 1. Table 0 also embeds the question.
class MemoryHops : public Module {
 public:
  MemoryHops(int vocab, int size, const MemoryHopsOptions& options = {});

  // story [B, S, W] and question [B, W'] have id 0 as padding; ages [B, S].
  // The context is the last u [B, size], and the weights are [B, hops, S].
  // `linear` leaves out the softmax, which makes the start of training easier.
  Attended operator()(const Ids& story, const Ids& ages, const Ids& question,
                      bool linear = false) const;

  std::vector<Embedding> words;  // hops + 1 tables
  std::vector<Embedding> times;

 private:
  Tensor word_weights(const Ids& sentences) const;

  bool position_encoding_;
};

}  // namespace heed
