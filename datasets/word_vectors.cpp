#include "datasets/word_vectors.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include "autograd/ops.hpp"
#include "datasets/special_tokens.hpp"
#include "datasets/unicode.hpp"

namespace heed {
namespace {

std::vector<std::string_view> vector_fields(std::string_view line) {
  std::vector<std::string_view> fields;
  for (std::size_t begin = 0; (begin = line.find_first_not_of(" \t", begin)) != line.npos;) {
    fields.push_back(line.substr(begin, line.find_first_of(" \t", begin) - begin));
    begin += fields.back().size();
  }
  return fields;
}

template <class Number>
bool parse_number(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() &&
         std::abs(static_cast<double>(value)) < 1e30;
}

std::string folded_word(const std::string& word) {
  return detail::to_utf8(detail::lower_case(detail::code_points(word)));
}

}  // namespace

WordVectors read_word_vectors(const std::filesystem::path& path, const WordVectorOptions& options) {
  LineReader reader(path, {options.encoding});
  std::vector<std::string> words;
  std::vector<float> values;
  int size = 0, promised = 0;
  for (auto line = reader.next(); line && std::ssize(words) < options.max_words;
       line = reader.next()) {
    const std::vector<std::string_view> fields = vector_fields(*line);
    if (fields.empty()) continue;
    if (line->find('\r') != std::string::npos) {
      detail::fail("{}: its lines end in CR alone; save it with LF or CRLF", reader.name());
    }
    if (size == 0) {
      if (fields.size() == 2 && parse_number(fields[0], promised) &&
          parse_number(fields[1], size) && size > 0) {
        continue;
      }
      promised = 0;
      size = std::max(static_cast<int>(fields.size()) - 1, 1);
    }
    // A few of GloVe's words have spaces in them, so the numbers are counted from the end.
    const std::ptrdiff_t first = std::ssize(fields) - size;
    double value = 0;
    bool valid = first == 1 || (first > 1 && !parse_number(fields[first - 1], value));
    for (std::ptrdiff_t i = first; valid && i < std::ssize(fields); ++i) {
      valid = parse_number(fields[i], value);
      values.push_back(static_cast<float>(value));
    }
    if (!valid) {
      detail::fail("{}, line {}: expected a word and {} numbers", reader.name(),
                   reader.line_number(), size);
    }
    words.push_back(normalize_text({fields[0].data(), fields[first].data()}));
  }
  if (words.empty()) detail::fail("{} holds no word vectors", reader.name());
  if (std::ssize(words) < std::min(promised, options.max_words)) {
    detail::fail("{} promises {} words but has {}", reader.name(), promised, words.size());
  }
  const Tensor table({static_cast<int>(words.size()), size}, values);
  return {std::move(words), table};
}

EmbeddingTable embedding_table(const WordVectors& vectors, const Tokenizer& tokenizer) {
  if (vectors.values.rank() != 2 || vectors.values.size(0) != std::ssize(vectors.words)) {
    detail::fail("embedding_table: {} words do not fit values of shape {}", vectors.words.size(),
                 vectors.values.shape());
  }
  std::unordered_map<std::string, int> exact, folded;
  for (int row = 0; row < std::ssize(vectors.words); ++row) {
    exact.emplace(vectors.words[row], row);
    folded.emplace(folded_word(vectors.words[row]), row);
  }

  const int size = vectors.values.size(1);
  EmbeddingTable table{randn({tokenizer.size(), size}) *
                       sqrt(mean(square(vectors.values.detach())))};
  float* out = table.values.mutable_data();
  for (int id = end_token + 1; id < tokenizer.size(); ++id) {
    if (tokenizer.kind() == TokenKind::bpe && !tokenizer.token(id).starts_with("▁")) continue;
    const std::string word = tokenizer.decode({id});
    const auto same = exact.find(word), similar = folded.find(folded_word(word));
    if (similar == folded.end()) continue;
    const int row = same != exact.end() ? same->second : similar->second;
    std::copy_n(vectors.values.data() + row * size, size, out + id * size);
    ++table.found;
  }
  if (table.found == 0) {
    detail::fail("none of the vocabulary's tokens is among the {} word vectors",
                 vectors.words.size());
  }
  return table;
}

}  // namespace heed
