#include "datasets/tokenizers/t5_subwords.hpp"

#include <algorithm>

#include "datasets/text/text_file.hpp"
#include "datasets/tokenizers/sentence_pieces.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

namespace heed::detail {
namespace {

// The ids are the pieces, then the sentinels in descending order, then unused ones.
class T5Subwords final : public SentencePieces {
 public:
  T5Subwords(const std::string& model, const std::string& name, int vocab)
      : SentencePieces(model, name), vocab_(vocab) {
    if (!is_control(pad_token) || !is_control(t5_tokens.end) || !is_unknown(t5_tokens.unknown)) {
      fail("{}: T5's first three tokens must be pad, end and unknown", name);
    }
    if (vocab < pieces() || vocab > max_tokenizer_size) {
      fail("{} has {} tokens, which does not suit a vocabulary of {}", name, pieces(), vocab);
    }
  }

  // As in `transformers`, a special token's name in the text is that token.
  std::vector<int> encode(std::string_view text) const override {
    if (normalize_text(text).empty()) return {};
    std::vector<int> ids;
    std::size_t done = 0;
    const auto add_text_before = [&](std::size_t end) {
      for (int id : pieces_of(std::string(text.substr(done, end - done)))) ids.push_back(id);
    };
    for (std::size_t at = 0; (at = text.find('<', at)) != text.npos; ++at) {
      const int limit = text.substr(at).starts_with("<extra_id_") ? used() : t5_tokens.unknown + 1;
      for (int id = 0; id < limit; id = id == t5_tokens.unknown ? pieces() : id + 1) {
        if (!text.substr(at).starts_with(token(id))) continue;
        add_text_before(at);
        ids.push_back(id);
        done = at + token(id).size();
      }
    }
    add_text_before(text.size());
    return ids;
  }

  std::vector<int> encode_plain(std::string_view text) const override {
    return normalize_text(text).empty() ? std::vector<int>{} : pieces_of(std::string(text));
  }

  std::vector<int> trailing_tokens() const override { return {t5_tokens.end}; }

  std::string bytes_of(int id) const override {
    if (id < pieces()) return SentencePieces::bytes_of(id);
    return id < used() ? ' ' + token(id) : "";
  }

  std::string token(int id) const override {
    if (id < pieces()) return SentencePieces::token(id);
    return id < used() ? fmt::format("<extra_id_{}>", used() - 1 - id) : "<unused>";
  }

  bool is_special(int id) const override { return id <= t5_tokens.unknown || id >= pieces(); }
  int size() const override { return vocab_; }
  SpecialTokens special_tokens() const override { return t5_tokens; }
  std::string file_name() const override { return "spiece.model"; }

 private:
  static constexpr int sentinels = 100;
  int used() const { return std::min(pieces() + sentinels, vocab_); }

  int vocab_;
};

}  // namespace

std::unique_ptr<TokenizerBackend> t5_subword_backend(const std::string& model,
                                                     const std::string& name, int vocab) {
  return std::make_unique<T5Subwords>(model, name, vocab);
}

}  // namespace heed::detail
