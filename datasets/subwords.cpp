#include "datasets/subwords.hpp"

#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "autograd/error.hpp"
#include "datasets/special_tokens.hpp"
#include "datasets/unicode.hpp"

namespace heed::detail {
namespace {

// SentencePiece reserves ▁ for a space and ▅ for an unknown character. In a text they are swapped
// for control characters, which normalised text never holds.
std::u32string escape_reserved(const std::string& text) {
  std::u32string escaped = code_points(text);
  std::replace(escaped.begin(), escaped.end(), U'▁', U'\1');
  std::replace(escaped.begin(), escaped.end(), U'▅', U'\2');
  return escaped;
}

std::string unescape_reserved(const std::string& bytes) {
  std::string text;
  for (char c : bytes) text += c == '\1' ? "▁" : c == '\2' ? "▅" : std::string(1, c);
  return text;
}

class SubwordSentences : public sentencepiece::SentenceIterator {
 public:
  explicit SubwordSentences(const std::vector<std::string>& sentences) : sentences_(sentences) {}
  bool done() const override { return at_ == sentences_.size(); }
  void Next() override { ++at_; }
  const std::string& value() const override { return sentences_[at_]; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  const std::vector<std::string>& sentences_;
  std::size_t at_ = 0;
};

}  // namespace

std::string Subwords::train(const std::vector<std::string>& texts, int vocab_size) {
  constexpr std::size_t longest = 1000;  // SentencePiece drops sentences over 4,192 bytes
  std::vector<std::string> sentences;
  std::unordered_set<char32_t> alphabet = {U' '};
  for (const std::string& text : texts) {
    std::u32string escaped = escape_reserved(text);
    alphabet.insert(escaped.begin(), escaped.end());
    for (std::size_t at = 0; at < escaped.size(); at += longest) {
      sentences.push_back(to_utf8(std::u32string_view(escaped).substr(at, longest)));
    }
  }
  // Special tokens, bytes and characters always have a place. A large alphabet, such as Chinese,
  // would leave none for merges, so it gets room for them on top.
  int letters = static_cast<int>(alphabet.size());
  int room = letters > std::max(256, vocab_size / 2) ? vocab_size / 2 : 0;
  vocab_size = std::max(vocab_size, end_token + 1 + 256 + letters + room);

  static std::mutex training;  // the log level is a global of SentencePiece's
  std::lock_guard lock(training);
  SubwordSentences iterator(sentences);
  std::string model;
  const std::unordered_map<std::string, std::string> settings = {
      {"model_type", "bpe"},
      {"vocab_size", std::to_string(vocab_size)},
      {"hard_vocab_limit", "false"},
      {"byte_fallback", "true"},
      {"character_coverage", "1"},
      {"normalization_rule_name", "identity"},
      {"pad_id", std::to_string(pad_token)},
      {"unk_id", std::to_string(unknown_token)},
      {"bos_id", std::to_string(start_token)},
      {"eos_id", std::to_string(end_token)},
      {"num_threads", "1"},
      {"minloglevel", "2"}};
  auto status = sentencepiece::SentencePieceTrainer::Train(settings, &iterator, &model);
  if (!status.ok()) fail("Tokenizer::train: {}", status.ToString());
  return model;
}

Subwords::Subwords(const std::string& model, const std::string& file)
    : processor_(std::make_shared<sentencepiece::SentencePieceProcessor>()) {
  if (model.empty() || !processor_->LoadFromSerializedProto(model).ok()) {
    fail("{} is damaged, or not a SentencePiece model", file);
  }
  if (size() <= end_token || !processor_->IsControl(pad_token) ||
      !processor_->IsUnknown(unknown_token) || !processor_->IsControl(start_token) ||
      !processor_->IsControl(end_token)) {
    fail("{}: the first four tokens must be pad, unknown, start and end", file);
  }
}

std::vector<int> Subwords::encode(const std::string& text) const {
  std::vector<int> ids;
  auto status = processor_->Encode(to_utf8(escape_reserved(text)), &ids);
  if (!status.ok()) fail("Tokenizer::encode: {}", status.ToString());
  return ids;
}

int Subwords::size() const { return processor_->GetPieceSize(); }

std::string Subwords::label(int id) const { return unescape_reserved(processor_->IdToPiece(id)); }

std::string Subwords::bytes(int id) const {
  const std::string& piece = processor_->IdToPiece(id);
  if (processor_->IsByte(id)) {  // "<0x41>"
    return unescape_reserved({static_cast<char>(std::stoi(piece.substr(1), nullptr, 16))});
  }
  std::u32string text = code_points(piece);
  std::replace(text.begin(), text.end(), U'▁', U' ');
  return unescape_reserved(to_utf8(text));
}

}  // namespace heed::detail
