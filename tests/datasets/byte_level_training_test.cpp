#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "autograd/random.hpp"
#include "datasets/text/unicode.hpp"
#include "datasets/tokenizers/tokenizer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

std::string drawn_text(Random& random, std::u32string_view alphabet, int length) {
  std::u32string text;
  for (int i = 0; i < length; ++i) {
    text += alphabet[random.below(static_cast<int>(alphabet.size()))];
  }
  return detail::to_utf8(text);
}

// The textbook algorithm, which counts all pairs again for each merge. It returns the tokens'
// bytes, and leaves each word as its tokens.
std::vector<std::string> merge_by_recounting(std::vector<std::vector<int>>& words, int size) {
  std::vector<std::string> tokens(256);
  for (int byte = 0; byte < 256; ++byte) tokens[byte].assign(1, static_cast<char>(byte));
  while (std::ssize(tokens) < size) {
    std::map<std::pair<int, int>, int> counts;
    for (const std::vector<int>& word : words) {
      for (std::size_t i = 1; i < word.size(); ++i) ++counts[{word[i - 1], word[i]}];
    }
    const auto best =
        std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (best == counts.end() || best->second < 2) break;
    for (std::vector<int>& word : words) {
      for (int i = 1; i < std::ssize(word); ++i) {
        if (std::pair(word[i - 1], word[i]) != best->first) continue;
        word[i - 1] = static_cast<int>(tokens.size());
        word.erase(word.begin() + i);
      }
    }
    tokens.push_back(tokens[best->first.first] + tokens[best->first.second]);
  }
  return tokens;
}

}  // namespace

TEST_CASE("byte-level training learns the merges that recounting every pair learns") {
  Random random(GENERATE(1, 2, 3));
  std::vector<std::string> texts(60);
  std::vector<std::vector<int>> words;
  words.reserve(texts.size());
  for (std::string& text : texts) {
    text = drawn_text(random, U"aaabc", 1 + random.below(14));
    words.emplace_back(text.begin(), text.end());
  }
  const int size = GENERATE(270, 1000);
  const std::vector<std::string> expected = merge_by_recounting(words, size);
  const Tokenizer tokenizer = Tokenizer::train_byte_level(texts, size, {});
  REQUIRE(tokenizer.size() == std::ssize(expected));
  for (int id = 0; id < tokenizer.size(); ++id) CHECK(tokenizer.bytes_of(id) == expected[id]);
  for (std::size_t i = 0; i < texts.size(); ++i) CHECK(tokenizer.encode(texts[i]) == words[i]);

  std::ranges::reverse(texts);
  CHECK(Tokenizer::train_byte_level(texts, size, {}).serialize() == tokenizer.serialize());
}

TEST_CASE("a byte-level tokenizer loses nothing, in memory or saved") {
  using namespace std::string_view_literals;
  constexpr auto seen = U"  \t\r\n\0aeth's1<|>e\u0301é▁Ġ\uFEFF\u180E東😀"sv;
  Random random(7);
  const TemporaryFolder folder;
  const Tokenizer trained =
      Tokenizer::train_byte_level({drawn_text(random, seen, 3000)}, 400, {"<|", "<é東>"});
  trained.save(folder / trained.file_name());
  const Tokenizer tokenizer = Tokenizer::load(folder / "tokenizer.json");
  CHECK(tokenizer.size() == 400);
  for (int round = 0; round < 100; ++round) {
    const auto unseen = static_cast<char32_t>(0xE000 + random.below(0x110000 - 0xE000));
    const std::string text =
        drawn_text(random, std::u32string(seen) + unseen, round) + (round % 2 == 0 ? "" : "<é東>");
    CAPTURE(text);
    const std::vector<int> ids = tokenizer.encode(text), plain = tokenizer.encode_plain(text);
    CHECK(ids == trained.encode(text));
    CHECK(tokenizer.decode(ids) == text);
    std::string streamed;
    for (const int id : plain) streamed += tokenizer.bytes_of(id);
    CHECK(streamed == text);
    CHECK(std::ranges::none_of(plain, [&](int id) { return tokenizer.is_special(id); }));
  }
}

TEST_CASE("byte-level training keeps special tokens apart, limits a token's length, and reports") {
  std::vector<std::string> stages;
  const Tokenizer tokenizer = Tokenizer::train_byte_level(
      {"END", "END", std::string(5000, 'z')}, 1000, {"END"},
      [&](const std::string& stage, double /*seconds*/) { stages.push_back(stage); });
  CHECK(stages.front() == "counting words");
  CHECK(stages.back() == "learning merges");
  CHECK(tokenizer.encode("END") == std::vector{0});
  CHECK(tokenizer.encode_plain("END").size() == 2);
  CHECK(tokenizer.encode(std::string(512, 'z')).size() == 4);
}

TEST_CASE("byte-level training refuses what it cannot learn from") {
  CHECK_THROWS_WITH(Tokenizer::train_byte_level({""}, 300), mentions("no text"));
  CHECK_THROWS_WITH(Tokenizer::train_byte_level({"a"}, 256), mentions("from 257"));
  CHECK_THROWS_WITH(Tokenizer::train_byte_level({"a", "b\xC3"}, 300),
                    mentions("text 2 is not UTF-8: byte 2"));
  for (const char* special : {"", "a", "<s>"}) {
    CHECK_THROWS_WITH(Tokenizer::train_byte_level({"a"}, 300, {"<s>", special}),
                      mentions("special token"));
  }
}
