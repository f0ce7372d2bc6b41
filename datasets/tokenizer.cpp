#include "datasets/tokenizer.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <unordered_map>

#include "autograd/error.hpp"
#include "datasets/byte_stream.hpp"
#include "datasets/subwords.hpp"
#include "datasets/text_file.hpp"
#include "datasets/unicode.hpp"

namespace heed {
namespace {

constexpr std::array<const char*, 4> special_token_labels = {"<pad>", "<unk>", "<s>", "</s>"};
constexpr int max_tokenizer_size = 1'000'000;
constexpr std::size_t max_tokenizer_bytes = 64 << 20;

// Word tokens are joined by spaces. A backspace on one side of a punctuation mark takes that space
// away again: "(Hi, you)" is "(\b", "Hi", "\b,", "you", "\b)".
constexpr char word_joiner = '\b';

void split_word(std::u32string_view word, std::vector<std::string>& tokens) {
  auto is_mark = [](char32_t c) { return detail::major_category(c) == 'P' || detail::is_space(c); };
  std::size_t first = 0, last = word.size();
  while (first < last && is_mark(word[first])) ++first;
  while (last > first && is_mark(word[last - 1])) --last;
  if (first == last) {  // nothing but marks: the first stands for the word
    first = 0;
    last = 1;
  }
  for (std::size_t i = 0; i < first; ++i) {
    tokens.push_back(detail::to_utf8(word.substr(i, 1)) + word_joiner);
  }
  tokens.push_back(detail::to_utf8(word.substr(first, last - first)));
  for (std::size_t i = last; i < word.size(); ++i) {
    tokens.push_back(word_joiner + detail::to_utf8(word.substr(i, 1)));
  }
}

// Normalised text as words or characters.
std::vector<std::string> split_into_tokens(const std::string& text, TokenKind kind) {
  std::u32string characters = detail::code_points(text);
  std::vector<std::string> tokens;
  for (std::u32string_view rest = characters; !rest.empty();) {
    if (kind == TokenKind::character) {
      tokens.push_back(detail::to_utf8(rest.substr(0, 1)));
      rest.remove_prefix(1);
    } else {
      std::size_t length = std::min(rest.find(U' '), rest.size());
      split_word(rest.substr(0, length), tokens);
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
  }
  return tokens;
}

// Commonest first; ties in byte order.
std::vector<std::string> tokens_by_frequency(const std::vector<std::string>& texts,
                                             TokenKind kind) {
  std::map<std::string, int> counts;
  for (const std::string& text : texts) {
    for (const std::string& token : split_into_tokens(text, kind)) ++counts[token];
  }
  std::vector<std::pair<int, std::string>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [token, count] : counts) ranked.emplace_back(-count, token);
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> tokens;
  tokens.reserve(ranked.size());
  for (auto& entry : ranked) tokens.push_back(std::move(entry.second));
  return tokens;
}

}  // namespace

struct Tokenizer::State {
  State(std::string model, const std::string& name)
      : kind(TokenKind::bpe), file(std::move(model)), subwords(std::in_place, file, name) {
    for (int id = end_token + 1; id < subwords->size(); ++id) texts.push_back(subwords->bytes(id));
  }

  State(TokenKind token_kind, const std::vector<std::string>& tokens) : kind(token_kind) {
    nlohmann::json json = {{"kind", kind == TokenKind::word ? "word" : "character"},
                           {"tokens", tokens}};
    file = json.dump(1) + '\n';
    for (const std::string& token : tokens) {
      ids.emplace(token, static_cast<int>(texts.size()));
      texts.push_back(token);
    }
  }

  const std::string& text(int id) const {
    if (id < 0 || id >= static_cast<int>(texts.size())) {
      detail::fail("Tokenizer: id {} is outside the vocabulary of {}", id, texts.size());
    }
    return texts[id];
  }

  TokenKind kind;
  std::string file;
  std::optional<detail::Subwords> subwords;                // for BPE
  std::unordered_map<std::string, int> ids;                // for the others
  std::vector<std::string> texts = {"", "<unk>", "", ""};  // what each id decodes to
};

Tokenizer::Tokenizer(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Tokenizer Tokenizer::train(const std::vector<std::string>& texts, const TokenizerOptions& options) {
  if (options.vocab_size <= end_token + 1 || options.vocab_size > max_tokenizer_size) {
    detail::fail("Tokenizer::train: the vocabulary size must be from 5 to {}, got {}",
                 max_tokenizer_size, options.vocab_size);
  }
  std::vector<std::string> clean;
  for (const std::string& text : texts) {
    if (std::string line = normalize_text(text); !line.empty()) clean.push_back(std::move(line));
  }
  if (clean.empty()) detail::fail("Tokenizer::train: there is no text to learn from");
  if (options.kind == TokenKind::bpe) {
    std::string model = detail::Subwords::train(clean, options.vocab_size);
    return Tokenizer(std::make_shared<State>(std::move(model), "the new tokenizer"));
  }
  std::vector<std::string> tokens = tokens_by_frequency(clean, options.kind);
  if (options.kind == TokenKind::word) {
    tokens.resize(std::min<std::size_t>(tokens.size(), options.vocab_size - (end_token + 1)));
  }
  return Tokenizer(std::make_shared<State>(options.kind, tokens));
}

Tokenizer Tokenizer::load(const std::filesystem::path& path) {
  detail::ByteStream stream(path);
  std::string bytes;
  for (std::string chunk = stream.read(); !chunk.empty(); chunk = stream.read()) {
    bytes += chunk;
    if (bytes.size() > max_tokenizer_bytes) {
      detail::fail("{} is larger than the limit of {} bytes", path.string(), max_tokenizer_bytes);
    }
  }
  if (!bytes.starts_with('{') && path.extension() != ".json") {
    return Tokenizer(std::make_shared<State>(std::move(bytes), path.string()));
  }
  try {
    nlohmann::json json = nlohmann::json::parse(bytes);
    auto kind = json.at("kind").get<std::string>();
    auto tokens = json.at("tokens").get<std::vector<std::string>>();
    if (kind == "word") return Tokenizer(std::make_shared<State>(TokenKind::word, tokens));
    if (kind == "character")
      return Tokenizer(std::make_shared<State>(TokenKind::character, tokens));
  } catch (const nlohmann::json::exception&) {
    detail::fail("{} is damaged, or not a heed tokenizer", path.string());
  }
  detail::fail("{}: the kind of token must be \"word\" or \"character\"", path.string());
}

std::string Tokenizer::serialize() const { return state_->file; }

std::string Tokenizer::file_name() const {
  return state_->subwords ? "tokenizer.model" : "tokenizer.json";
}

std::vector<int> Tokenizer::encode(std::string_view text) const {
  std::string clean = normalize_text(text);
  if (state_->subwords) return state_->subwords->encode(clean);
  std::vector<int> ids;
  for (const std::string& token : split_into_tokens(clean, kind())) {
    auto found = state_->ids.find(token);
    ids.push_back(found == state_->ids.end() ? unknown_token : found->second);
  }
  return ids;
}

std::string Tokenizer::decode(const std::vector<int>& ids) const {
  std::string bytes;
  for (int id : ids) {
    const std::string& text = state_->text(id);
    if (text.empty()) continue;
    bool joined = bytes.ends_with(word_joiner) || text.starts_with(word_joiner);
    if (kind() == TokenKind::word && !joined) bytes += ' ';
    bytes += text;
  }
  if (kind() == TokenKind::word) std::erase(bytes, word_joiner);
  // A model can put byte tokens in any order: mend broken UTF-8, and remove line breaks.
  return normalize_text(detail::to_utf8(detail::code_points(bytes)));
}

std::string Tokenizer::token(int id) const {
  std::string label = state_->text(id);
  if (id <= end_token) return special_token_labels[id];
  if (state_->subwords) return state_->subwords->label(id);
  std::erase(label, word_joiner);
  return label == " " ? "▁" : label;
}

bool Tokenizer::is_blank(int id) const {
  const std::string& text = state_->text(id);
  if (text.size() == 1 && !detail::is_utf8(text)) {
    // One byte of a character: those that follow a first byte, and the first bytes of spaces.
    auto byte = static_cast<unsigned char>(text[0]);
    return byte < 0xC0 || byte == 0xC2 || (byte >= 0xE1 && byte <= 0xE3) || byte == 0xEF;
  }
  std::u32string characters = detail::code_points(text);
  return std::all_of(characters.begin(), characters.end(), detail::is_invisible);
}

int Tokenizer::size() const { return static_cast<int>(state_->texts.size()); }
TokenKind Tokenizer::kind() const { return state_->kind; }

}  // namespace heed
