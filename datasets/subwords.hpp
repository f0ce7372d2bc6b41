#pragma once

#include <memory>
#include <string>
#include <vector>

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace heed::detail {

// Byte-pair encoding (Sennrich et al., 2016) by SentencePiece, for normalised text.
class Subwords {
 public:
  // Returns a SentencePiece model file's bytes.
  static std::string train(const std::vector<std::string>& texts, int vocab_size);
  // `file` is for error messages.
  Subwords(const std::string& model, const std::string& file);
  // T5's model, which has its own special tokens and normalisation. It gets up to 100 sentinels,
  // then unused ids up to `vocab`.
  Subwords(const std::string& model, const std::string& file, int vocab);
  bool is_t5() const { return t5_vocab_ > 0; }

  std::vector<int> encode(const std::string& text) const;
  int size() const;
  std::string label(int id) const;
  std::string bytes(int id) const;  // what the token adds to the text

 private:
  std::vector<int> encode_t5(std::string_view text) const;
  std::vector<int> pieces_of(const std::string& text) const;

  int t5_vocab_ = 0;
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
};

}  // namespace heed::detail
