#include "datasets/tokenizers/pipeline/t5_pipeline.hpp"

#include <algorithm>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/pipeline/pipeline.hpp"

namespace heed::detail::pipeline {
namespace {

class T5Pipeline final : public TokenizerBackend {
 public:
  T5Pipeline(std::unique_ptr<TokenizerBackend> file, int vocab)
      : file_(std::move(file)), vocab_(vocab) {}

  std::vector<int> encode(std::string_view text) const override {
    return is_blank(text) ? std::vector<int>{} : file_->encode(text);
  }

  std::vector<int> encode_plain(std::string_view text) const override {
    return is_blank(text) ? std::vector<int>{} : file_->encode_plain(text);
  }

  std::vector<int> trailing_tokens() const override { return {t5_tokens.end}; }

  std::string bytes_of(int id) const override {
    if (id == pad_token || id == t5_tokens.end || is_unused(id)) return "";
    const bool is_sentinel = id != t5_tokens.unknown && file_->is_special(id);
    return is_sentinel ? ' ' + file_->bytes_of(id) : file_->bytes_of(id);
  }

  std::string token(int id) const override { return is_unused(id) ? "<unused>" : file_->token(id); }
  std::optional<int> find(std::string_view text) const override { return file_->find(text); }
  bool is_special(int id) const override { return is_unused(id) || file_->is_special(id); }
  int size() const override { return vocab_; }
  bool has_hugging_face_format() const override { return true; }
  SpecialTokens special_tokens() const override { return t5_tokens; }

 private:
  static bool is_blank(std::string_view text) {
    return std::ranges::all_of(code_points(text), is_invisible);
  }

  bool is_unused(int id) const { return id >= file_->size(); }

  std::unique_ptr<TokenizerBackend> file_;
  int vocab_;
};

}  // namespace

std::unique_ptr<TokenizerBackend> read_t5_pipeline(const ParsedFile& parsed,
                                                   const std::string& name, int vocab) {
  std::unique_ptr<TokenizerBackend> file = read_pipeline(parsed, name);
  if (file->find("<pad>") != pad_token || file->find("</s>") != t5_tokens.end ||
      file->special_tokens().unknown != t5_tokens.unknown) {
    fail("{}: T5's first three tokens must be pad, end and unknown", name);
  }
  if (vocab < file->size() || vocab > max_tokenizer_size) {
    fail("{} has {} tokens, which does not suit a vocabulary of {}", name, file->size(), vocab);
  }
  return std::make_unique<T5Pipeline>(std::move(file), vocab);
}

}  // namespace heed::detail::pipeline
