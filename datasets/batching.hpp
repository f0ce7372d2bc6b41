#pragma once

#include <algorithm>
#include <vector>

#include "autograd/array.hpp"
#include "autograd/random.hpp"
#include "datasets/corpus.hpp"
#include "datasets/tokenizers/special_tokens.hpp"
#include "datasets/tokenizers/tokenizer.hpp"

namespace heed {

// One field of every example: pad_tokens(each(batch, &Example::words)).
template <class Example, class Field>
std::vector<Field> each(const std::vector<Example>& examples, Field Example::*field) {
  std::vector<Field> fields(examples.size());
  std::ranges::transform(examples, fields.begin(), field);
  return fields;
}

// Without end tokens.
struct TokenPair {
  std::vector<int> source = {};
  std::vector<int> target = {};
};

std::vector<TokenPair> encode_pairs(const Tokenizer& tokenizer, const std::vector<TextPair>& pairs);

// Each side is [batch, time]. A row is its tokens, end_token, then pad_token to the end.
struct Batch {
  Ids source = {};
  Ids target = {};
};

// [sequences.size(), longest + 1], with rows as in a Batch.
Ids pad_with_end(const std::vector<std::vector<int>>& sequences, int end = end_token);

// Without end tokens: [rows, longest], and [blocks, most rows, longest].
// Only the first size can be 0.
Ids pad_tokens(const std::vector<std::vector<int>>& rows);
Ids pad_blocks(const std::vector<std::vector<std::vector<int>>>& blocks);

// The pairs at `indices`.
Batch make_batch(const std::vector<TokenPair>& pairs, const std::vector<int>& indices,
                 int end = end_token);

// One epoch: the index of every pair, in shuffled batches of similar lengths. The longer side of a
// batch holds at most `max_tokens` ids, padding included, unless a single pair is longer than that.
// The number of batches does not depend on `random`.
std::vector<std::vector<int>> plan_batches(const std::vector<TokenPair>& pairs, int max_tokens,
                                           Random& random);

}  // namespace heed
