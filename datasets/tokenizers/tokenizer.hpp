#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/tokenizers/special_tokens.hpp"

namespace heed {

enum class TokenKind {
  bpe,        // subwords; an unseen character is spelled in bytes, so nothing is unknown
  word,       // what stands between spaces, with punctuation split off both ends
  character,  // code points
  spaced,     // what stands between spaces, whole: for text that is already tokenised, and for tags
};

struct TokenizerOptions {
  TokenKind kind = TokenKind::bpe;
  // There are fewer if the texts run out of tokens, and more if their alphabet needs them.
  int vocab_size = 8000;
  // These three are not for subwords.
  int min_count = 1;        // a rarer token is unknown, which teaches a model to cope with that
  bool lowercase = false;   // so decode() gives lower case
  bool keep_lines = false;  // a line break is a token, rather than a space
};

// A word or character where it stands.
struct Token {
  int id = 0;
  std::string text = {};  // as it was written, even if it is unknown
  int begin = 0;          // in bytes of the normalised text
};

// Text to ids and back. Copies are cheap, and threads may share one.
class Tokenizer {
 public:
  // The same texts and options always give the same tokenizer.
  static Tokenizer train(const std::vector<std::string>& texts,
                         const TokenizerOptions& options = {});
  // Called on the calling thread as each stage of training starts, and about once a second during
  // the longest, with the seconds since training began.
  using Progress = std::function<void(const std::string& stage, double seconds)>;
  static Tokenizer train(const std::vector<std::string>& texts, const TokenizerOptions& options,
                         const Progress& progress);

  // One file. A save replaces it in one step.
  static Tokenizer load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;
  // T5's spiece.model, for a model with `vocab` ids. It keeps the rules that it has in
  // `transformers`, so "</s>" and "<extra_id_0>" in a text are those tokens.
  static Tokenizer load_t5(const std::filesystem::path& path, int vocab);
  std::string serialize() const;  // the bytes of that file
  std::string file_name() const;  // its usual name: tokenizer.model, tokenizer.json or spiece.model
  // load(), from bytes. `name` stands for the file in errors.
  static Tokenizer deserialize(const std::string& bytes, const std::string& name = "the tokenizer");

  // The ids of normalize_text(text), without an end token. Blank text has none.
  std::vector<int> encode(std::string_view text) const;
  // The same tokens with their text. It is an error for subwords.
  std::vector<Token> split(std::string_view text) const;
  // The share of the texts' tokens that are unknown, from 0 to 1.
  double unknown_share(const std::vector<std::string>& texts) const;

  // Valid UTF-8, and one trimmed line unless lines are kept.
  // Pad, start and end give nothing; unknown gives "<unk>".
  std::string decode(const std::vector<int>& ids) const;

  // A label for pictures, such as "▁Haus", "<0xE2>" or "</s>".
  std::string token(int id) const;
  std::vector<std::string> tokens(const std::vector<int>& ids) const;
  // In order, the tokens that may add nothing but white space, for SearchLimits. Ids with any other
  // token among them decode to a line that is not empty.
  const std::vector<int>& blank_tokens() const;

  int size() const;
  TokenKind kind() const;
  SpecialTokens special_tokens() const;

 private:
  struct State;
  explicit Tokenizer(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
};

namespace detail {
const char* kind_name(TokenKind kind);  // as in tokenizer.json
}  // namespace detail

}  // namespace heed
