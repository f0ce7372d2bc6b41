#include "datasets/readers/word_vectors.hpp"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <new>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

#include "autograd/ops.hpp"
#include "datasets/option_name.hpp"
#include "datasets/text/foreign_formats.hpp"
#include "datasets/text/line_splitter.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/special_tokens.hpp"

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

bool parse_vector_count(std::string_view field, int& count) {
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), count);
  return error == std::errc() && end == field.data() + field.size();
}

// White space or a NUL follows the field. The decimal mark is a point in any program's locale.
// libc++ before LLVM 20 has no from_chars for floating point.
bool parse_vector_value(std::string_view field, double& value) {
  static const locale_t classic = newlocale(LC_ALL_MASK, "C", nullptr);
  if (classic == nullptr) throw std::bad_alloc();
  char* end = nullptr;
  value = strtod_l(field.data(), &end, classic);
  return end == field.data() + field.size() && std::abs(value) < 1e30;
}

// Adds the row's last `size` fields to `values`, and returns the word before them. A few of GloVe's
// words have spaces in them, so the numbers are counted from the end.
std::optional<std::string_view> parse_vector_row(const std::vector<std::string_view>& fields,
                                                 int size, std::vector<float>& values) {
  const std::ptrdiff_t first = std::ssize(fields) - size;
  double value = 0;
  if (first < 1 || (first > 1 && parse_vector_value(fields[first - 1], value))) return {};
  for (std::ptrdiff_t i = first; i < std::ssize(fields); ++i) {
    if (!parse_vector_value(fields[i], value)) return {};
    values.push_back(static_cast<float>(value));
  }
  return std::string_view(fields[0].data(), fields[first].data() - fields[0].data());
}

bool is_printable_row(std::string_view line) {
  return detail::is_utf8(line) && std::ranges::none_of(line, [](char c) {
           return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\r';
         });
}

std::string folded_word(const std::string& word) {
  return detail::to_utf8(detail::lower_case(detail::code_points(word)));
}

}  // namespace

WordVectors read_word_vectors(const std::filesystem::path& path, const WordVectorOptions& options) {
  detail::LineSplitter reader(path, options.encoding);
  const std::string& name = reader.bytes().name();
  WordVectors vectors;
  std::vector<std::string>& words = vectors.words;
  std::vector<float> values;
  int size = 0, promised = 0;
  while (std::ssize(words) < options.max_words) {
    std::optional<std::string> line = reader.next_unchecked();
    if (!line) break;
    while (line->ends_with('\r')) line->pop_back();
    const std::vector<std::string_view> fields = vector_fields(*line);
    if (fields.empty()) continue;
    if (size == 0) {
      detail::refuse_markup_format(name, *line);
      if (fields.size() == 2 && parse_vector_count(fields[0], promised) &&
          parse_vector_count(fields[1], size) && size > 0) {
        continue;
      }
      promised = 0;
      size = std::max(static_cast<int>(fields.size()) - 1, 1);
    }
    const std::optional<std::string_view> word = parse_vector_row(fields, size, values);
    if (!word || word->find('\r') != std::string_view::npos) {
      if (promised > 0 && words.empty() &&
          (!is_printable_row(*line) ||
           path.filename().string().find(".bin") != std::string::npos)) {
        detail::fail(
            "{} is in word2vec's binary format, which heed does not read; save it as text, as "
            "gensim's save_word2vec_format does with binary=False",
            name);
      }
      reader.check(*line);
      detail::fail("{}, line {}: expected a word and {} numbers", name, reader.line_number(), size);
    }
    // word2vec cuts long words at a number of bytes, at times inside a character.
    if (detail::is_utf8(*word) && word->find('\0') == std::string_view::npos) {
      words.push_back(normalize_text(*word));
    } else {
      values.resize(values.size() - size);
      ++vectors.skipped;
    }
  }
  if (words.empty()) {
    detail::fail("{} holds no word vectors{}", name,
                 vectors.skipped > 0
                     ? " whose word is valid text; name its " + detail::option(".encoding")
                     : "");
  }
  if (std::ssize(words) < std::min(std::max(promised, 0) - vectors.skipped, options.max_words)) {
    detail::fail("{} promises {} words but has {}", name, promised, words.size() + vectors.skipped);
  }
  vectors.values = Tensor({static_cast<int>(words.size()), size}, values);
  return vectors;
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
