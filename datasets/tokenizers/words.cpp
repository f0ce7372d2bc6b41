#include "datasets/tokenizers/words.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

#include "autograd/error.hpp"
#include "autograd/kernels/parallel.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/text/unicode.hpp"

namespace heed::detail {
namespace {

constexpr std::array<const char*, 4> special_token_labels = {"<pad>", "<unk>", "<s>", "</s>"};

// Word tokens are joined by spaces. A backspace on one side of a punctuation mark takes that space
// away again: "(Hi, you)" is "(\b", "Hi", "\b,", "you", "\b)".
constexpr char word_joiner = '\b';

// A token as the vocabulary has it, and the bytes that it came from.
struct Piece {
  std::string key;
  int begin, length;
};

// A mark that clings to a word takes a joiner on that side.
enum class Clings { no, to_next, to_previous };

class Splitter {
 public:
  explicit Splitter(const TokenizerOptions& options) : options_(options) {}

  // `text` is normalised.
  std::vector<Piece> operator()(const std::string& text) && {
    const std::u32string characters = code_points(text);
    for (std::u32string_view rest = characters; !rest.empty();) {
      const std::size_t word = std::min(rest.find_first_of(U" \n"), rest.size());
      if (options_.kind != TokenKind::character && word > 0) {
        add_word(rest.substr(0, word));
        rest.remove_prefix(word);
        continue;
      }
      if (options_.kind != TokenKind::character && rest[0] == U' ') {
        ++position_;
      } else {
        add(rest.substr(0, 1), Clings::no);
      }
      rest.remove_prefix(1);
    }
    return std::move(pieces_);
  }

 private:
  void add_word(std::u32string_view word) {
    if (options_.kind == TokenKind::spaced) return add(word, Clings::no);
    auto is_mark = [](char32_t c) { return major_category(c) == 'P' || is_space(c); };
    std::size_t first = 0, last = word.size();
    while (first < last && is_mark(word[first])) ++first;
    while (last > first && is_mark(word[last - 1])) --last;
    if (first == last) {  // nothing but marks: the first stands for the word
      first = 0;
      last = 1;
    }
    for (std::size_t i = 0; i < first; ++i) add(word.substr(i, 1), Clings::to_next);
    add(word.substr(first, last - first), Clings::no);
    for (std::size_t i = last; i < word.size(); ++i) add(word.substr(i, 1), Clings::to_previous);
  }

  void add(std::u32string_view text, Clings clings) {
    std::string key = to_utf8(text);
    const int length = static_cast<int>(key.size());
    if (options_.lowercase) key = to_utf8(lower_case(text));
    if (clings == Clings::to_next) key += word_joiner;
    if (clings == Clings::to_previous) key.insert(key.begin(), word_joiner);
    pieces_.push_back({std::move(key), position_, length});
    position_ += length;
  }

  const TokenizerOptions& options_;
  std::vector<Piece> pieces_;
  int position_ = 0;
};

class Words final : public TokenizerBackend {
 public:
  explicit Words(const WordList& list) : options_(list.options) {
    for (const std::string& token : list.tokens) {
      ids_.emplace(token, static_cast<int>(texts_.size()));
      texts_.push_back(token);
    }
  }

  std::vector<int> encode(std::string_view text) const override {
    const std::vector<Piece> pieces = Splitter(options_)(normalize_for(options_, text));
    std::vector<int> ids;
    ids.reserve(pieces.size());
    for (const Piece& piece : pieces) ids.push_back(id_of(piece));
    return ids;
  }

  std::vector<Token> split(std::string_view text) const override {
    const std::string clean = normalize_for(options_, text);
    std::vector<Token> tokens;
    for (const Piece& piece : Splitter(options_)(clean)) {
      tokens.push_back({id_of(piece), clean.substr(piece.begin, piece.length), piece.begin});
    }
    return tokens;
  }

  std::string decode(const std::vector<int>& ids) const override {
    std::string bytes;
    for (const int id : ids) {
      if (takes_space(id) && !bytes.ends_with(word_joiner)) bytes += ' ';
      bytes += texts_[id];
    }
    if (options_.kind == TokenKind::word) std::erase(bytes, word_joiner);
    return normalize_for(options_, mend_utf8(bytes));
  }

  std::string bytes_of(int id) const override {
    std::string bytes = takes_space(id) ? ' ' + texts_[id] : texts_[id];
    std::erase(bytes, word_joiner);
    return bytes;
  }

  std::string token(int id) const override {
    if (id <= end_token) return special_token_labels[id];
    std::string label = texts_[id];
    std::erase(label, word_joiner);
    return label == " " ? "▁" : label == "\n" ? "↵" : label;
  }

  std::optional<int> find(std::string_view text) const override {
    const auto found = ids_.find(std::string(text));
    return found == ids_.end() ? TokenizerBackend::find(text) : found->second;
  }

  int size() const override { return static_cast<int>(texts_.size()); }
  TokenKind kind() const override { return options_.kind; }

 private:
  int id_of(const Piece& piece) const {
    const auto found = ids_.find(piece.key);
    return found == ids_.end() ? unknown_token : found->second;
  }

  bool takes_space(int id) const {
    return options_.kind != TokenKind::character && !texts_[id].empty() &&
           !texts_[id].starts_with(word_joiner);
  }

  TokenizerOptions options_;
  std::unordered_map<std::string, int> ids_;
  std::vector<std::string> texts_ = {"", "<unk>", "", ""};  // what each id decodes to
};

}  // namespace

std::string normalize_for(const TokenizerOptions& options, std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; options.keep_lines && (end = text.find('\n')) != text.npos;) {
    lines += normalize_text(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return lines + normalize_text(text);
}

std::vector<std::string> train_words(const std::vector<std::string>& texts,
                                     const TokenizerOptions& options) {
  std::unordered_map<std::string, int> counts;
  std::mutex adding;
  parallel_for(static_cast<int>(texts.size()), cost_of_text, [&](int begin, int end) {
    std::unordered_map<std::string, int> part;
    for (int i = begin; i < end; ++i) {
      for (const Piece& piece : Splitter(options)(texts[i])) ++part[piece.key];
    }
    const std::lock_guard lock(adding);
    for (const auto& [token, count] : part) counts[token] += count;
  });
  std::vector<std::pair<int, std::string>> ranked;
  for (const auto& [token, count] : counts) {
    if (count >= options.min_count) ranked.emplace_back(-count, token);
  }
  std::sort(ranked.begin(), ranked.end());
  if (options.kind != TokenKind::character) {
    ranked.resize(std::min<std::size_t>(ranked.size(), options.vocab_size - (end_token + 1)));
  }
  std::vector<std::string> tokens;
  tokens.reserve(ranked.size());
  for (auto& entry : ranked) tokens.push_back(std::move(entry.second));
  return tokens;
}

WordList read_word_list(const nlohmann::json& json, const std::string& name) {
  try {
    const auto kind = json.at("kind").get<std::string>();
    const auto tokens = json.at("tokens").get<std::vector<std::string>>();
    for (const TokenKind known : {TokenKind::word, TokenKind::character, TokenKind::spaced}) {
      if (kind != kind_name(known)) continue;
      return {
          {.kind = known, .lowercase = json.at("lowercase"), .keep_lines = json.at("keep_lines")},
          tokens};
    }
  } catch (const nlohmann::json::exception&) {
    fail("{} is damaged, or not a heed tokenizer", name);
  }
  fail("{}: the kind of token must be \"word\", \"character\" or \"spaced\"", name);
}

std::string word_list_file(const WordList& list) {
  const nlohmann::json json = {{"kind", kind_name(list.options.kind)},
                               {"lowercase", list.options.lowercase},
                               {"keep_lines", list.options.keep_lines},
                               {"tokens", list.tokens}};
  return json.dump(1) + '\n';
}

std::unique_ptr<TokenizerBackend> word_backend(const WordList& list) {
  return std::make_unique<Words>(list);
}

}  // namespace heed::detail
