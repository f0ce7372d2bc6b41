#pragma once

#include <sentencepiece_processor.h>

#include <string>
#include <vector>

#include "autograd/error.hpp"
#include "datasets/tokenizers/backend.hpp"

namespace heed::detail {

// The pieces of a SentencePiece model.
class SentencePieces : public TokenizerBackend {
 public:
  SentencePieces(const std::string& model, const std::string& name) {
    if (model.empty() || !processor_.LoadFromSerializedProto(model).ok()) {
      fail("{} is damaged, or not a SentencePiece model", name);
    }
  }

  std::string bytes_of(int id) const override;
  std::string token(int id) const override;

 protected:
  int pieces() const { return processor_.GetPieceSize(); }
  bool is_control(int id) const { return id < pieces() && processor_.IsControl(id); }
  bool is_unknown(int id) const { return id < pieces() && processor_.IsUnknown(id); }

  std::vector<int> pieces_of(const std::string& text) const {
    std::vector<int> ids;
    auto status = processor_.Encode(text, &ids);
    if (!status.ok()) fail("Tokenizer::encode: {}", status.ToString());
    return ids;
  }

 private:
  sentencepiece::SentencePieceProcessor processor_;
};

}  // namespace heed::detail
