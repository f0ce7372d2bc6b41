#include "datasets/tokenizers/pipeline/bpe_training.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <queue>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/tokenizers/backend.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"
#include "datasets/tokenizers/pipeline/pattern.hpp"
#include "datasets/tokenizers/pipeline/pre_tokenizer.hpp"
#include "datasets/tokenizers/pipeline/prefix_index.hpp"

namespace heed::detail::pipeline {
namespace {

// Without a limit, one long run of a character would double its token's length with each merge.
constexpr std::size_t max_learned_token_bytes = 128;

using WordCounts = std::unordered_map<std::string_view, std::int64_t>;

// Reports a stage at once, and again whenever it is called a second or more after its last report.
class StageReports {
 public:
  StageReports(const std::function<void(const char*)>& report, const char* stage)
      : report_(report), stage_(stage) {
    report_(stage_);
  }

  void operator()() {
    if (std::chrono::steady_clock::now() - last_ < std::chrono::seconds(1)) return;
    report_(stage_);
    last_ = std::chrono::steady_clock::now();
  }

 private:
  const std::function<void(const char*)>& report_;
  const char* stage_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

WordCounts count_words(const std::vector<std::string>& texts, StageReports tick) {
  const Pattern pattern(gpt2_pattern);
  WordCounts counts;
  std::int64_t seen = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    require_utf8(texts[i], fmt::format("Tokenizer::train_byte_level: text {}", i + 1));
    pattern.for_each_part(texts[i], [&](std::string_view word, bool /*is_match*/) {
      ++counts[word];
      if (++seen % 4096 == 0) tick();
    });
  }
  if (counts.empty()) fail("Tokenizer::train_byte_level: there is no text to learn from");
  return counts;
}

// The distinct words as linked lists of tokens, with each neighbouring pair's count and places.
// A merge visits only its pair's places and corrects the counts beside them, so all the merges
// together take time near linear in the words' length. Here a byte's token is its value.
class PairCounts {
 public:
  using Pair = std::pair<int, int>;

  explicit PairCounts(const WordCounts& words) {
    for (const auto& [word, count] : words) {
      if (symbols_.size() + word.size() > INT_MAX) {
        fail("Tokenizer::train_byte_level: the distinct words have more than {} bytes", INT_MAX);
      }
      for (std::size_t i = 0; i < word.size(); ++i) {
        const int at = static_cast<int>(symbols_.size());
        symbols_.push_back({count, static_cast<unsigned char>(word[i]), i == 0 ? none : at - 1,
                            i + 1 == word.size() ? none : at + 1});
        if (i > 0) add_pair_at(at - 1);
      }
    }
    queue_new_pairs();
  }

  // Takes the commonest pair that occurs at least twice. Ties go to the smallest tokens, so the
  // order of the words does not matter.
  std::optional<Pair> take_commonest() {
    while (!queue_.empty()) {
      const auto [queued, negated] = queue_.top();
      queue_.pop();
      const Pair pair = {-negated.first, -negated.second};
      // Once a pair is queued its count can only fall, so a stale entry is queued again.
      if (pairs_[key_of(pair)].count == queued) return pair;
      enqueue(pair);
    }
    return std::nullopt;
  }

  void merge(Pair pair, int token) {
    std::vector<int> places = std::move(pairs_[key_of(pair)].places);
    std::ranges::sort(places);  // from left to right, so that "aaa" becomes "aa" and "a"
    for (const int at : places) {
      Symbol& left = symbols_[at];
      if (left.next == none || pair_at(at) != pair) continue;  // a merge has changed it since
      Symbol& right = symbols_[left.next];
      if (left.previous != none) remove_pair_at(left.previous);
      if (right.next != none) remove_pair_at(left.next);
      left.token = token;
      left.next = std::exchange(right.next, none);
      if (left.previous != none) add_pair_at(left.previous);
      if (left.next == none) continue;
      symbols_[left.next].previous = at;
      add_pair_at(at);
    }
    pairs_.erase(key_of(pair));
    queue_new_pairs();
  }

 private:
  static constexpr int none = -1;

  struct Symbol {
    std::int64_t weight;  // how often its word occurs
    int token, previous, next;
  };

  struct Occurrences {
    std::int64_t count = 0;
    std::vector<int> places;  // of the left symbol, including some where the pair is no longer
  };

  static std::int64_t key_of(Pair pair) {
    return std::int64_t{pair.first} * max_tokenizer_size + pair.second;
  }

  Pair pair_at(int at) const { return {symbols_[at].token, symbols_[symbols_[at].next].token}; }

  void add_pair_at(int at) {
    Occurrences& found = pairs_[key_of(pair_at(at))];
    if (found.places.empty()) new_pairs_.push_back(pair_at(at));
    found.count += symbols_[at].weight;
    found.places.push_back(at);
  }

  void remove_pair_at(int at) { pairs_[key_of(pair_at(at))].count -= symbols_[at].weight; }

  void enqueue(Pair pair) {
    const std::int64_t count = pairs_[key_of(pair)].count;
    if (count >= 2) queue_.emplace(count, Pair{-pair.first, -pair.second});
  }

  void queue_new_pairs() {
    for (const Pair& pair : new_pairs_) enqueue(pair);
    new_pairs_.clear();
  }

  std::vector<Symbol> symbols_;
  std::unordered_map<std::int64_t, Occurrences> pairs_;
  std::vector<Pair> new_pairs_;
  std::priority_queue<std::pair<std::int64_t, Pair>> queue_;  // a count, and the negated pair
};

// The file without its merges: the special tokens, the bytes, and GPT-2's steps.
nlohmann::json byte_level_file(const std::vector<std::string>& special) {
  nlohmann::json vocab = nlohmann::json::object(), added = nlohmann::json::array();
  for (int byte = 0; byte < 256; ++byte) {
    vocab[spell_bytes(std::string(1, static_cast<char>(byte)))] = special.size() + byte;
  }
  for (const std::string& token : special) {
    require_utf8(token, "Tokenizer::train_byte_level: a special token");
    if (token.empty() || token.size() > max_searched_token_bytes || vocab.contains(token)) {
      fail(
          "Tokenizer::train_byte_level: the special token \"{:.40}\" must have from 1 to {} bytes, "
          "and differ from the other special tokens and from the bytes' tokens",
          token, max_searched_token_bytes);
    }
    vocab[token] = added.size();
    added.push_back({{"id", added.size()},
                     {"content", token},
                     {"special", true},
                     {"normalized", false},
                     {"single_word", false},
                     {"lstrip", false},
                     {"rstrip", false}});
  }
  const nlohmann::json byte_level = {{"type", "ByteLevel"},
                                     {"add_prefix_space", false},
                                     {"trim_offsets", false},
                                     {"use_regex", true}};
  return {{"version", "1.0"},
          {"added_tokens", added},
          {"normalizer", nullptr},
          {"pre_tokenizer", byte_level},
          {"model", {{"type", "BPE"}, {"vocab", vocab}, {"merges", nlohmann::json::array()}}},
          {"post_processor", nullptr},
          {"decoder", byte_level}};
}

}  // namespace

std::string train_byte_level(const std::vector<std::string>& texts, int vocab_size,
                             const std::vector<std::string>& special,
                             const std::function<void(const char* stage)>& report) {
  if (vocab_size < 256 + std::ssize(special) || vocab_size > max_tokenizer_size) {
    fail("Tokenizer::train_byte_level: the vocabulary size must be from {} to {}, got {}",
         256 + special.size(), max_tokenizer_size, vocab_size);
  }
  nlohmann::json file = byte_level_file(special);
  nlohmann::json& vocab = file["model"]["vocab"];
  const WordCounts words = count_words(texts, {report, "counting words"});

  StageReports tick(report, "learning merges");
  PairCounts pairs(words);
  std::vector<std::string> tokens(256);  // their bytes
  for (int byte = 0; byte < 256; ++byte) tokens[byte].assign(1, static_cast<char>(byte));
  while (std::ssize(special) + std::ssize(tokens) < vocab_size) {
    const std::optional<PairCounts::Pair> pair = pairs.take_commonest();
    if (!pair) break;
    const std::string &left = tokens[pair->first], &right = tokens[pair->second];
    if (left.size() + right.size() > max_learned_token_bytes) continue;
    std::string joined = left + right;
    const std::string spelling = spell_bytes(joined);
    if (vocab.contains(spelling)) continue;  // a special token is spelled so
    vocab[spelling] = special.size() + tokens.size();
    file["model"]["merges"].push_back(fmt::format("{} {}", spell_bytes(left), spell_bytes(right)));
    pairs.merge(*pair, static_cast<int>(tokens.size()));
    tokens.push_back(std::move(joined));
    tick();
  }

  std::string text = file.dump(1) + '\n';
  if (text.size() > max_tokenizer_bytes) {
    fail("Tokenizer::train_byte_level: {} tokens make a file larger than the limit of {} bytes",
         vocab.size(), max_tokenizer_bytes);
  }
  return text;
}

}  // namespace heed::detail::pipeline
