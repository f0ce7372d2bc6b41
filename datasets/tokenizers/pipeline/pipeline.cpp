#include "datasets/tokenizers/pipeline/pipeline.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "autograd/error.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/pipeline/added_tokens.hpp"
#include "datasets/tokenizers/pipeline/bpe.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"
#include "datasets/tokenizers/pipeline/decoder.hpp"
#include "datasets/tokenizers/pipeline/normalizer.hpp"
#include "datasets/tokenizers/pipeline/post_processor.hpp"
#include "datasets/tokenizers/pipeline/pre_tokenizer.hpp"
#include "datasets/tokenizers/pipeline/unigram.hpp"

namespace heed::detail::pipeline {
namespace {

std::unique_ptr<WordModel> read_word_model(const Section& model, const ParsedFile& parsed) {
  // Early files, such as GPT-2's and T5's, do not state the type.
  const char* implied = model.has("merges") ? "BPE" : model.has("unk_id") ? "Unigram" : nullptr;
  const std::string type = implied != nullptr ? model.text("type", implied) : model.text("type");
  if (type == "BPE") return read_bpe(model, parsed);
  if (type == "Unigram") return read_unigram(model);
  fail("heed does not implement the model {:.100}; it reads BPE and Unigram", type);
}

class Pipeline final : public TokenizerBackend {
 public:
  Pipeline(const Section& file, const ParsedFile& parsed)
      : model_(read_word_model(file.section("model"), parsed)),
        normalizer_(file),
        pre_tokenizer_(file, normalizer_.may_trim_start()),
        added_(read_added_tokens(file, model_->vocabulary())),
        find_raw_(added_, nullptr),
        find_normalized_(added_, &normalizer_) {
    const TokenDecoder decoder(file);
    drops_first_space_ = decoder.drops_first_space();
    const std::vector<std::string>& tokens = model_->vocabulary().tokens();
    std::size_t count = tokens.size();
    for (const AddedToken& token : added_) count = std::max<std::size_t>(count, token.id + 1);
    bytes_.resize(count);
    special_.resize(count);
    for (std::size_t id = 0; id < tokens.size(); ++id) {
      bytes_[id] = decoder.bytes_of(tokens[id], false);
    }
    for (const AddedToken& token : added_) {
      const bool is_verbatim = token.special || !model_->vocabulary().find(token.content);
      bytes_[token.id] = decoder.bytes_of(token.content, is_verbatim);
      special_[token.id] = token.special;
      added_ids_[token.content] = token.id;
    }
    surroundings_ = read_post_processor(file, static_cast<int>(count));
  }

  std::vector<int> encode(std::string_view text) const override { return run(text, false); }
  std::vector<int> encode_plain(std::string_view text) const override { return run(text, true); }
  std::vector<int> leading_tokens() const override { return surroundings_.leading; }
  std::vector<int> trailing_tokens() const override { return surroundings_.trailing; }

  std::string decode(const std::vector<int>& ids) const override {
    const std::string bytes = joined_bytes(ids);
    return mend_utf8(
        std::string_view(bytes).substr(drops_first_space_ && bytes.starts_with(' ') ? 1 : 0));
  }

  std::string bytes_of(int id) const override { return bytes_[id]; }

  // The token's text with its white space made visible, or its bytes if they are not a text.
  std::string token(int id) const override {
    const bool is_text = is_utf8(bytes_[id]);
    std::string label;
    for (const unsigned char byte : bytes_[id]) {
      if (byte == ' ' || byte == '\n') {
        label += byte == ' ' ? "▁" : "↵";
      } else if (byte < ' ' || byte == 0x7F || (byte >= 0x80 && !is_text)) {
        label += fallback_token(byte);
      } else {
        label += static_cast<char>(byte);
      }
    }
    return label.empty() ? "<unused>" : label;
  }

  std::optional<int> find(std::string_view text) const override {
    const auto added = added_ids_.find(text);
    return added == added_ids_.end() ? model_->vocabulary().find(text) : added->second;
  }

  bool is_special(int id) const override { return special_[id]; }
  int size() const override { return static_cast<int>(bytes_.size()); }
  bool has_hugging_face_format() const override { return true; }

  SpecialTokens special_tokens() const override {
    return {.unknown = model_->unknown().value_or(-1), .start = -1, .end = -1};
  }

 private:
  std::vector<int> run(std::string_view text, bool plain) const {
    require_utf8(text, "Tokenizer::encode: the text");
    // A model's own vocabulary may list the special tokens, so plain text must avoid them there
    // too.
    const std::vector<bool> none;
    const std::vector<bool>& avoided = plain ? special_ : none;
    std::vector<int> ids;
    const WordSink encode_word = [&](Word word) { model_->encode(word.text, avoided, ids); };
    const WordSink cut_into_words = [&](Word part) { pre_tokenizer_(part, encode_word); };
    find_raw_({text, true}, plain, ids, [&](Word part) {
      find_normalized_({normalizer_(part.text), part.starts_input}, plain, ids, cut_into_words);
    });
    return ids;
  }

  std::unique_ptr<WordModel> model_;
  Normalizer normalizer_;
  PreTokenizer pre_tokenizer_;
  std::vector<AddedToken> added_;
  AddedTokenFinder find_raw_, find_normalized_;
  std::map<std::string, int, std::less<>> added_ids_;
  Surroundings surroundings_;
  std::vector<std::string> bytes_;  // by id
  std::vector<bool> special_;       // by id
  bool drops_first_space_ = false;
};

}  // namespace

std::unique_ptr<TokenizerBackend> read_pipeline(const ParsedFile& parsed,
                                                const std::string& name) try {
  const Section file(parsed.json, "");
  // Truncation and padding are settings of the last call made before the file was saved.
  // `transformers` does not keep to them either.
  file.allow({"version", "truncation", "padding", "added_tokens", "normalizer", "pre_tokenizer",
              "model", "post_processor", "decoder"});
  if (file.text("version", "1.0") != "1.0") file.refuse("version");
  return std::make_unique<Pipeline>(file, parsed);
} catch (const Error& error) {
  fail("{}: {}", name, error.what());
}

}  // namespace heed::detail::pipeline
