#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "autograd/tensor.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/tokenizers/tokenizer.hpp"

namespace heed {

struct WordVectors {
  std::vector<std::string> words = {};
  Tensor values = {};  // [words, size]
  int skipped = 0;     // the rows whose word is not valid text
};

struct WordVectorOptions {
  int max_words = 200'000;    // the rest, which are the rarest, are not read
  std::string encoding = {};  // as in TextOptions
};

// GloVe's or word2vec's text format: a word and its numbers on each line, and for word2vec a first
// line of the count and the size.
WordVectors read_word_vectors(const std::filesystem::path& path,
                              const WordVectorOptions& options = {});

struct EmbeddingTable {
  Tensor values = {};  // [tokenizer.size(), size]
  int found = 0;       // the tokens that had a vector
};

// Starting values for an embedding. A token takes the vector of the same word, or else of the first
// that differs only in case; a subword does so if it starts a word. Any other is random, and about
// as large. It is an error if no token has a vector.
EmbeddingTable embedding_table(const WordVectors& vectors, const Tokenizer& tokenizer);

}  // namespace heed
