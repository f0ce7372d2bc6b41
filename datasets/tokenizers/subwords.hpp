#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace heed::detail {

// What one pass over a sentence costs, in the units of parallel_for: some microseconds.
inline constexpr int cost_of_text = 20'000;

// Byte-pair encoding (Sennrich et al., 2016) by SentencePiece, for normalised text.
class Subwords {
 public:
  // Returns a SentencePiece model file's bytes. It calls `tick`, if there is one, each second.
  static std::string train(const std::vector<std::string>& texts, int vocab_size,
                           const std::function<void()>& tick);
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
