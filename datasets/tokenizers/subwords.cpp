#include "datasets/tokenizers/subwords.hpp"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "autograd/error.hpp"
#include "autograd/kernels/parallel.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/sentence_pieces.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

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

std::string unescape_reserved(std::string_view bytes) {
  std::string text;
  for (char c : bytes) text += c == '\1' ? "▁" : c == '\2' ? "▅" : std::string(1, c);
  return text;
}

// util::Status until SentencePiece 0.2.1, and absl::Status since.
using SentencePieceStatus = decltype(std::declval<sentencepiece::SentenceIterator>().status());

class SubwordSentences : public sentencepiece::SentenceIterator {
 public:
  explicit SubwordSentences(const std::vector<std::string>& sentences) : sentences_(sentences) {}
  bool done() const override { return at_ == sentences_.size(); }
  void Next() override { ++at_; }
  const std::string& value() const override { return sentences_[at_]; }
  SentencePieceStatus status() const override { return {}; }

 private:
  const std::vector<std::string>& sentences_;
  std::size_t at_ = 0;
};

class Subwords final : public SentencePieces {
 public:
  Subwords(const std::string& model, const std::string& name) : SentencePieces(model, name) {
    if (!is_control(pad_token) || !is_unknown(unknown_token) || !is_control(start_token) ||
        !is_control(end_token)) {
      fail("{}: the first four tokens must be pad, unknown, start and end", name);
    }
  }

  std::vector<int> encode(std::string_view text) const override {
    return pieces_of(to_utf8(escape_reserved(normalize_text(text))));
  }

  int size() const override { return pieces(); }
  std::string file_name() const override { return "tokenizer.model"; }
};

}  // namespace

std::string SentencePieces::bytes_of(int id) const {
  if (processor_.IsControl(id)) return "";
  const std::string piece(processor_.IdToPiece(id));
  if (processor_.IsByte(id)) {  // "<0x41>"
    return unescape_reserved(
        std::string(1, static_cast<char>(std::stoi(piece.substr(1), nullptr, 16))));
  }
  std::u32string text = code_points(piece);
  std::replace(text.begin(), text.end(), U'▁', U' ');
  return unescape_reserved(to_utf8(text));
}

std::string SentencePieces::token(int id) const {
  return unescape_reserved(processor_.IdToPiece(id));
}

std::string train_subwords(const std::vector<std::string>& texts, int vocab_size,
                           const std::function<void()>& tick) {
  constexpr std::size_t longest = 1000;  // SentencePiece drops sentences over 4,192 bytes
  std::vector<std::vector<std::string>> pieces(texts.size());
  std::unordered_set<char32_t> alphabet = {U' '};
  std::mutex adding;
  parallel_for(static_cast<int>(texts.size()), cost_of_text, [&](int begin, int end) {
    std::unordered_set<char32_t> seen;
    for (int i = begin; i < end; ++i) {
      const std::u32string escaped = escape_reserved(texts[i]);
      seen.insert(escaped.begin(), escaped.end());
      for (std::size_t at = 0; at < escaped.size(); at += longest) {
        pieces[i].push_back(to_utf8(std::u32string_view(escaped).substr(at, longest)));
      }
    }
    const std::lock_guard lock(adding);
    alphabet.merge(seen);
  });
  std::vector<std::string> sentences;
  sentences.reserve(texts.size());
  for (std::vector<std::string>& text : pieces) {
    for (std::string& piece : text) sentences.push_back(std::move(piece));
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
      // The model's file records this number, and must be the same on any machine. Merges are
      // learned on one thread whatever it is.
      {"num_threads", "1"},
      {"minloglevel", "2"}};
  // SentencePiece reports no progress, so it works on a thread of its own while this one ticks.
  auto work = std::async(tick ? std::launch::async : std::launch::deferred, [&] {
    return sentencepiece::SentencePieceTrainer::Train(settings, &iterator, &model);
  });
  while (work.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) tick();
  const auto status = work.get();
  if (!status.ok()) fail("Tokenizer::train: {}", status.ToString());
  return model;
}

std::unique_ptr<TokenizerBackend> subword_backend(const std::string& model,
                                                  const std::string& name) {
  return std::make_unique<Subwords>(model, name);
}

}  // namespace heed::detail
