#include "datasets/tokenizers/tokenizer.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <unordered_map>

#include "autograd/error.hpp"
#include "autograd/kernels/parallel.hpp"
#include "datasets/text/byte_stream.hpp"
#include "datasets/text/foreign_formats.hpp"
#include "datasets/text/text_file.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/subwords.hpp"

namespace heed {
namespace {

constexpr std::array<const char*, 4> special_token_labels = {"<pad>", "<unk>", "<s>", "</s>"};
constexpr int max_tokenizer_size = 1'000'000;
constexpr std::size_t max_tokenizer_bytes = 64 << 20;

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
    const std::u32string characters = detail::code_points(text);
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
    auto is_mark = [](char32_t c) {
      return detail::major_category(c) == 'P' || detail::is_space(c);
    };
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
    std::string key = detail::to_utf8(text);
    const int length = static_cast<int>(key.size());
    if (options_.lowercase) key = detail::to_utf8(detail::lower_case(text));
    if (clings == Clings::to_next) key += word_joiner;
    if (clings == Clings::to_previous) key.insert(key.begin(), word_joiner);
    pieces_.push_back({std::move(key), position_, length});
    position_ += length;
  }

  const TokenizerOptions& options_;
  std::vector<Piece> pieces_;
  int position_ = 0;
};

// normalize_text(), for each line by itself if lines are kept.
std::string normalize_for(const TokenizerOptions& options, std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; options.keep_lines && (end = text.find('\n')) != text.npos;) {
    lines += normalize_text(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return lines + normalize_text(text);
}

// Commonest first; ties in byte order.
std::vector<std::string> tokens_by_frequency(const std::vector<std::string>& texts,
                                             const TokenizerOptions& options) {
  std::unordered_map<std::string, int> counts;
  std::mutex adding;
  detail::parallel_for(static_cast<int>(texts.size()), detail::cost_of_text,
                       [&](int begin, int end) {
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
  std::vector<std::string> tokens;
  tokens.reserve(ranked.size());
  for (auto& entry : ranked) tokens.push_back(std::move(entry.second));
  return tokens;
}

bool is_blank(const std::string& text) {
  if (text.size() == 1 && !detail::is_utf8(text)) {
    // One byte of a character: those that follow a first byte, and the first bytes of spaces.
    auto byte = static_cast<unsigned char>(text[0]);
    return byte < 0xC0 || byte == 0xC2 || (byte >= 0xE1 && byte <= 0xE3) || byte == 0xEF;
  }
  std::u32string characters = detail::code_points(text);
  return std::all_of(characters.begin(), characters.end(), detail::is_invisible);
}

}  // namespace

const char* detail::kind_name(TokenKind kind) {
  return std::array{"bpe", "word", "character", "spaced"}.at(static_cast<int>(kind));
}

struct Tokenizer::State {
  State(std::string model, detail::Subwords pieces)
      : file(std::move(model)), subwords(std::move(pieces)) {
    texts.resize(subwords->size());
    for (int id = 0; id < subwords->size(); ++id) texts[id] = subwords->bytes(id);
    find_blank_tokens();
  }

  State(const TokenizerOptions& chosen, const std::vector<std::string>& tokens) : options(chosen) {
    const nlohmann::json json = {{"kind", detail::kind_name(options.kind)},
                                 {"lowercase", options.lowercase},
                                 {"keep_lines", options.keep_lines},
                                 {"tokens", tokens}};
    file = json.dump(1) + '\n';
    for (const std::string& token : tokens) {
      ids.emplace(token, static_cast<int>(texts.size()));
      texts.push_back(token);
    }
    find_blank_tokens();
  }

  void find_blank_tokens() {
    for (int id = 0; id < std::ssize(texts); ++id) {
      if (is_blank(texts[id])) blank_tokens.push_back(id);
    }
  }

  const std::string& text(int id) const {
    if (id < 0 || id >= static_cast<int>(texts.size())) {
      detail::fail("Tokenizer: id {} is outside the vocabulary of {}", id, texts.size());
    }
    return texts[id];
  }

  int id_of(const Piece& piece) const {
    const auto found = ids.find(piece.key);
    return found == ids.end() ? unknown_token : found->second;
  }

  TokenizerOptions options;
  std::string file;
  std::optional<detail::Subwords> subwords;                // for BPE
  std::unordered_map<std::string, int> ids;                // for the others
  std::vector<std::string> texts = {"", "<unk>", "", ""};  // what each id decodes to
  std::vector<int> blank_tokens;
};

Tokenizer::Tokenizer(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Tokenizer Tokenizer::train(const std::vector<std::string>& texts, const TokenizerOptions& options) {
  return train(texts, options, {});
}

Tokenizer Tokenizer::train(const std::vector<std::string>& texts, const TokenizerOptions& options,
                           const Progress& progress) {
  if (options.vocab_size <= end_token + 1 || options.vocab_size > max_tokenizer_size) {
    detail::fail("Tokenizer::train: the vocabulary size must be from 5 to {}, got {}",
                 max_tokenizer_size, options.vocab_size);
  }
  if (options.kind == TokenKind::bpe &&
      (options.min_count != 1 || options.lowercase || options.keep_lines)) {
    detail::fail("Tokenizer::train: min_count, lowercase and keep_lines are not for subwords");
  }
  const auto start = std::chrono::steady_clock::now();
  const auto report = [&](const char* stage) {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (progress) progress(stage, elapsed.count());
  };
  report("normalising the text");
  std::vector<std::string> clean(texts.size());
  detail::parallel_for(static_cast<int>(texts.size()), detail::cost_of_text,
                       [&](int begin, int end) {
                         for (int i = begin; i < end; ++i) {
                           clean[i] = normalize_for(options, texts[i]);
                         }
                       });
  std::erase(clean, "");
  if (clean.empty()) detail::fail("Tokenizer::train: there is no text to learn from");
  if (options.kind == TokenKind::bpe) {
    const std::function<void()> tick = [&] { report("learning subwords"); };
    tick();
    const std::string model =
        detail::Subwords::train(clean, options.vocab_size, progress ? tick : nullptr);
    return Tokenizer(std::make_shared<State>(model, detail::Subwords(model, "the new tokenizer")));
  }
  report("counting tokens");
  std::vector<std::string> tokens = tokens_by_frequency(clean, options);
  if (options.kind != TokenKind::character) {
    tokens.resize(std::min<std::size_t>(tokens.size(), options.vocab_size - (end_token + 1)));
  }
  return Tokenizer(std::make_shared<State>(options, tokens));
}

Tokenizer Tokenizer::load(const std::filesystem::path& path) {
  return deserialize(detail::read_bytes(path, max_tokenizer_bytes), path.string());
}

Tokenizer Tokenizer::deserialize(const std::string& bytes, const std::string& name) {
  detail::refuse_markup_format(name, bytes);
  if (!bytes.starts_with('{') && !name.ends_with(".json")) {
    return Tokenizer(std::make_shared<State>(bytes, detail::Subwords(bytes, name)));
  }
  try {
    nlohmann::json json = nlohmann::json::parse(bytes);
    auto kind = json.at("kind").get<std::string>();
    auto tokens = json.at("tokens").get<std::vector<std::string>>();
    for (const TokenKind known : {TokenKind::word, TokenKind::character, TokenKind::spaced}) {
      if (kind != detail::kind_name(known)) continue;
      const TokenizerOptions options{
          .kind = known, .lowercase = json.at("lowercase"), .keep_lines = json.at("keep_lines")};
      return Tokenizer(std::make_shared<State>(options, tokens));
    }
  } catch (const nlohmann::json::exception&) {
    detail::fail("{} is damaged, or not a heed tokenizer", name);
  }
  detail::fail("{}: the kind of token must be \"word\", \"character\" or \"spaced\"", name);
}

Tokenizer Tokenizer::load_t5(const std::filesystem::path& path, int vocab) {
  const std::string bytes = detail::read_bytes(path, max_tokenizer_bytes);
  detail::refuse_markup_format(path.string(), bytes);
  return Tokenizer(std::make_shared<State>(bytes, detail::Subwords(bytes, path.string(), vocab)));
}

SpecialTokens Tokenizer::special_tokens() const {
  return state_->subwords && state_->subwords->is_t5() ? t5_tokens : SpecialTokens{};
}

void Tokenizer::save(const std::filesystem::path& path) const {
  if (state_->subwords && path.extension() == ".json") {
    detail::fail("cannot save {}: subwords are not JSON; call it {}", path.string(), file_name());
  }
  write_text(path, state_->file);
}

std::string Tokenizer::serialize() const { return state_->file; }

std::string Tokenizer::file_name() const {
  if (special_tokens() == t5_tokens) return "spiece.model";
  return state_->subwords ? "tokenizer.model" : "tokenizer.json";
}

std::vector<int> Tokenizer::encode(std::string_view text) const {
  const std::string clean = normalize_for(state_->options, text);
  if (special_tokens() == t5_tokens && !clean.empty()) {
    return state_->subwords->encode(std::string(text));
  }
  if (state_->subwords) return state_->subwords->encode(clean);
  std::vector<int> ids;
  for (const Piece& piece : Splitter(state_->options)(clean)) ids.push_back(state_->id_of(piece));
  return ids;
}

std::vector<Token> Tokenizer::split(std::string_view text) const {
  if (state_->subwords) {
    detail::fail("Tokenizer::split: this needs words or characters, not subwords");
  }
  const std::string clean = normalize_for(state_->options, text);
  std::vector<Token> tokens;
  for (const Piece& piece : Splitter(state_->options)(clean)) {
    tokens.push_back({state_->id_of(piece), clean.substr(piece.begin, piece.length), piece.begin});
  }
  return tokens;
}

double Tokenizer::unknown_share(const std::vector<std::string>& texts) const {
  std::atomic<std::int64_t> unknown = 0, all = 0;
  detail::parallel_for(static_cast<int>(texts.size()), detail::cost_of_text,
                       [&](int begin, int end) {
                         for (int i = begin; i < end; ++i) {
                           const std::vector<int> ids = encode(texts[i]);
                           unknown += std::ranges::count(ids, special_tokens().unknown);
                           all += std::ssize(ids);
                         }
                       });
  return all > 0 ? static_cast<double>(unknown) / static_cast<double>(all) : 0;
}

std::string Tokenizer::decode(const std::vector<int>& ids) const {
  std::string bytes;
  for (int id : ids) {
    const std::string& text = state_->text(id);
    if (text.empty()) continue;
    bool joined = bytes.ends_with(word_joiner) || text.starts_with(word_joiner);
    if ((kind() == TokenKind::word || kind() == TokenKind::spaced) && !joined) bytes += ' ';
    bytes += text;
  }
  if (kind() == TokenKind::word) std::erase(bytes, word_joiner);
  // A model can put byte tokens in any order: mend broken UTF-8, and remove line breaks.
  return normalize_for(state_->options, detail::to_utf8(detail::code_points(bytes)));
}

std::string Tokenizer::token(int id) const {
  std::string label = state_->text(id);
  if (state_->subwords) return state_->subwords->label(id);
  if (id <= end_token) return special_token_labels[id];
  std::erase(label, word_joiner);
  return label == " " ? "▁" : label == "\n" ? "↵" : label;
}

std::vector<std::string> Tokenizer::tokens(const std::vector<int>& ids) const {
  std::vector<std::string> labels(ids.size());
  std::ranges::transform(ids, labels.begin(), [&](int id) { return token(id); });
  return labels;
}

const std::vector<int>& Tokenizer::blank_tokens() const { return state_->blank_tokens; }

int Tokenizer::size() const { return static_cast<int>(state_->texts.size()); }
TokenKind Tokenizer::kind() const { return state_->options.kind; }

}  // namespace heed
