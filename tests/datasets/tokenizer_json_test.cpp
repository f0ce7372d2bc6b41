#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "datasets/tokenizers/pipeline/pre_tokenizer.hpp"
#include "datasets/tokenizers/tokenizer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

using IdList = std::vector<int>;

std::string tokenizer_fixture(const std::string& name) {
  return HEED_FIXTURES "/tokenizers/" + name + ".json";
}

nlohmann::json tokenizer_json(const std::string& name) {
  return nlohmann::json::parse(contents_of(tokenizer_fixture(name)));
}

// A fixture with a JSON merge patch applied to it.
Tokenizer patched_tokenizer(const std::string& name, const std::string& patch) {
  nlohmann::json file = tokenizer_json(name);
  file.merge_patch(nlohmann::json::parse(patch));
  return Tokenizer::deserialize(file.dump(), "patched.json");
}

Tokenizer splitting_at(const std::string& pattern) {
  const nlohmann::json step = {
      {"type", "Split"}, {"pattern", {{"Regex", pattern}}}, {"behavior", "Isolated"}};
  return patched_tokenizer("llama2", nlohmann::json{{"pre_tokenizer", step}}.dump());
}

std::string repeated_text(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace

TEST_CASE("a tokenizer.json gives the ids and the text that `tokenizers` gives") {
  const nlohmann::json expected = tokenizer_json("expected");
  const auto texts = expected["texts"].get<std::vector<std::string>>();
  REQUIRE(expected["results"].size() == 8);
  for (const auto& entry : expected["results"].items()) {
    CAPTURE(entry.key());
    const nlohmann::json& results = entry.value();
    const Tokenizer tokenizer = Tokenizer::load(tokenizer_fixture(entry.key()));
    CHECK(tokenizer.has_hugging_face_format());
    CHECK(tokenizer.size() == results["size"].get<int>());
    CHECK(tokenizer.serialize() == contents_of(tokenizer_fixture(entry.key())));
    const auto is_marker = [&](int id) {
      return tokenizer.is_special(id) && id != tokenizer.special_tokens().unknown;
    };
    for (std::size_t i = 0; i < texts.size(); ++i) {
      CAPTURE(texts[i]);
      const IdList ids = tokenizer.encode(texts[i]), plain = tokenizer.encode_plain(texts[i]);
      CHECK(ids == results["ids"][i].get<IdList>());
      // Where bytes were lost, the two write different numbers of U+FFFD.
      const auto decoded = results["decoded"][i].get<std::string>();
      if (decoded.find("\uFFFD") == decoded.npos) CHECK(tokenizer.decode(ids) == decoded);
      // A Unigram model in `tokenizers` can still build a special token from plain text.
      CHECK(std::ranges::none_of(plain, is_marker));
      const auto their_plain = results["plain"][i].get<IdList>();
      if (std::ranges::none_of(their_plain, is_marker)) CHECK(plain == their_plain);
    }
    IdList surrounded = tokenizer.leading_tokens();
    for (const IdList& part : {tokenizer.encode(texts[2]), tokenizer.trailing_tokens()}) {
      surrounded.insert(surrounded.end(), part.begin(), part.end());
    }
    CHECK(surrounded == results["surrounded"].get<IdList>());
  }
}

TEST_CASE("each behaviour of Split gives the words that it gives in `tokenizers`") {
  const nlohmann::json cases = tokenizer_json("expected")["splits"];
  REQUIRE(cases.size() == 30);
  for (const nlohmann::json& example : cases) {
    CAPTURE(example["step"].dump());
    const nlohmann::json file = {{"pre_tokenizer", example["step"]}};
    std::vector<std::string> words;
    detail::pipeline::PreTokenizer({file, ""}, false)(
        {example["text"].get<std::string>(), true},
        [&](detail::pipeline::Word word) { words.emplace_back(word.text); });
    CHECK(words == example["words"].get<std::vector<std::string>>());
  }
}

TEST_CASE("a tokenizer.json names its tokens, and leaves start and end to the model") {
  const Tokenizer tokenizer = Tokenizer::load(tokenizer_fixture("gpt2"));
  CHECK(tokenizer.special_tokens() == SpecialTokens{-1, -1, -1});
  CHECK(tokenizer.find("</s>") == 2);
  CHECK(tokenizer.find("Ġ") == tokenizer.encode(" ")[0]);
  CHECK_FALSE(tokenizer.find("no such token"));
  CHECK(tokenizer.tokens(tokenizer.encode("</s> \nñ")) ==
        std::vector<std::string>{"</s>", "▁", "↵", "<0xC3>", "<0xB1>"});
  CHECK(tokenizer.bytes_of(tokenizer.encode("ñ")[0]) == "\xC3");
  CHECK(tokenizer.decode({tokenizer.encode("ñ")[0]}) == "\uFFFD");
  CHECK_THROWS_WITH(tokenizer.bytes_of(tokenizer.size()), mentions("outside the vocabulary"));
  CHECK_THROWS_WITH(tokenizer.encode("ab\xFF"), mentions("not UTF-8: byte 3 is 0xFF"));

  // Id 0 is text, and "c", which has no token, is dropped before the merges.
  const Tokenizer tiny = Tokenizer::deserialize(
      R"({"model": {"vocab": {"!": 0, "a": 1, "a!": 2}, "merges": ["a !"]}})");
  CHECK(tiny.encode("!ac!") == IdList{0, 2});
  CHECK(tiny.decode({0, 2}) == "! a!");
  CHECK_FALSE(tiny.is_special(0));
}

TEST_CASE("an added token decodes to its own text, not to bytes that its letters spell") {
  const Tokenizer accented = patched_tokenizer("gpt2", R"({"added_tokens": [{"content": "<é>"}]})");
  CHECK(accented.decode({accented.size() - 1}) == "<é>");
}

TEST_CASE("plain text avoids a special token that the model could build") {
  const std::string merged = R"({"added_tokens": [{"content": "ab", "special": true}], "model":
      {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"], "ignore_merges": true}})";
  CHECK(Tokenizer::deserialize(merged).encode("ab") == IdList{2});
  CHECK(Tokenizer::deserialize(merged).encode_plain("ab") == IdList{0, 1});

  const Tokenizer t5 = Tokenizer::load_t5(HEED_FIXTURES "/t5-relu/spiece.model", 136);
  CHECK(t5.encode("</s>") == IdList{t5_tokens.end});
  CHECK(std::ranges::count(t5.encode_plain("a </s>"), t5_tokens.end) == 0);
  CHECK(t5.is_special(t5.find("<extra_id_0>").value_or(5)));
}

TEST_CASE("T5's tokenizer.json serves a translator as its spiece.model does") {
  const Tokenizer file = Tokenizer::load(tokenizer_fixture("t5"));
  const Tokenizer t5 = Tokenizer::load_t5(tokenizer_fixture("t5"), file.size() + 2);
  CHECK(t5.special_tokens() == t5_tokens);
  CHECK(t5.file_name() == "tokenizer.json");
  CHECK(t5.size() == file.size() + 2);
  CHECK(t5.token(file.size()) == "<unused>");
  CHECK(t5.encode(" \x01\n").empty());
  const std::string text = "<pad> the\ndog<extra_id_0> cat<sep> Ж</s>";
  IdList ids = t5.encode(text);
  CHECK(ids == file.encode(text));
  ids.push_back(file.size());
  CHECK(t5.decode(ids) == "the dog <extra_id_0> cat<sep> <unk>");
  CHECK_THROWS_WITH(Tokenizer::load_t5(tokenizer_fixture("t5"), 10), mentions("vocabulary of 10"));
  CHECK_THROWS_WITH(Tokenizer::load_t5(tokenizer_fixture("gpt2"), 999), mentions("first three"));
}

TEST_CASE("a tokenizer.json that heed would misread is refused, with the cause") {
  const auto refused = [](const char* name, const char* patch, const char* cause) {
    CHECK_THROWS_WITH(patched_tokenizer(name, patch), mentions("patched.json") && mentions(cause));
  };
  refused("gpt2", R"({"normalizer": {"type": "Nmt"}})", "normalizer.Nmt");
  refused("gpt2", R"({"pre_tokenizer": {"type": "Whitespace"}})", "pre_tokenizer.Whitespace");
  refused("gpt2", R"({"pre_tokenizer": {"fast": true}})", "pre_tokenizer.ByteLevel.fast");
  refused("gpt2", R"({"pre_tokenizer": {"use_regex": 1}})", "use_regex must be true or false");
  refused("gpt2", R"({"decoder": {"type": "CTC"}})", "decoder.CTC");
  refused("gpt2", R"({"post_processor": {"type": "Other"}})", "post_processor.Other");
  refused("gpt2", R"({"version": "2.0"})", "version");
  refused("gpt2", R"({"model": {"type": "WordLevel"}})", "WordLevel");
  refused("gpt2", R"({"model": {"dropout": 0.1}})", "model.dropout = 0.1");
  refused("gpt2", R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix");
  refused("gpt2", R"({"model": {"merges": ["a b c"]}})", "not a pair");
  refused("gpt2", R"({"model": {"merges": [["q", "q"]]}})", "\"qq\"");
  refused("gpt2", R"({"model": {"vocab": {"qq": 3}}})", "to both");
  refused("gpt2", R"({"model": {"vocab": {"qq": 4000000000}}})", "4000000000");
  refused("gpt2", R"({"model": {"vocab": {"qq": -1}}})", "-1");
  refused("gpt2", R"({"added_tokens": [{"content": 1}]})", "added_tokens.content");
  refused("llama2", R"({"post_processor": {"special_tokens": {"<s>": {"ids": [9999]}}}})", "9999");
  refused("mistral", R"({"normalizer": {"type": "Strip"}})", "prepend_scheme");
  refused("t5", R"({"model": {"unk_id": 9999}})", "unk_id");
  refused("t5", R"({"model": {"vocab": []}})", "model.vocab");
  refused("t5", R"({"normalizer": {"precompiled_charsmap": "/////w=="}})", "charsmap is damaged");
  CHECK_THROWS_WITH(Tokenizer::deserialize("{\"model\":" + std::string(1000, '[')),
                    mentions("nested too deeply"));
  CHECK_THROWS_WITH(Tokenizer::deserialize(R"({"model": 1e999})"), mentions("not valid JSON"));
  CHECK_THROWS_WITH(
      Tokenizer::deserialize(R"({"model": {"vocab": {"a": 0, "a": 1}, "merges": []}})"),
      mentions("a token twice"));

  // PCRE2 would read each of these, but not as Oniguruma does.
  for (const char* pattern :
       {"\\w+", "\\h", "(a)\\1", "[a[b]]", "[a-z&&b]", "a{1,3}+", "a{,3}", "a{2}?", "(?m:.)"}) {
    CHECK_THROWS_WITH(splitting_at(pattern), mentions("does not implement") && mentions(pattern));
  }
  CHECK_THROWS_WITH(splitting_at("(a"), mentions("cannot read the pattern (a"));
}

TEST_CASE("a tokenizer.json that would take unbounded time or memory is stopped") {
  const std::string run(5000, 'a');
  for (const char* pattern : {"(a+)+[bc]", "a*[bc]|.", "(?=a*[bc])|(?=a*[de])"}) {
    CHECK_THROWS_WITH(splitting_at(pattern).encode(run), mentions("cannot be run on this text"));
  }
  const nlohmann::json growing = {
      {"type", "Replace"}, {"pattern", {{"String", "a"}}}, {"content", "aaaa"}};
  const auto with_steps = [&](int count) {
    const nlohmann::json steps = {{"normalizers", std::vector(count, growing)}};
    return patched_tokenizer("llama2", nlohmann::json{{"normalizer", steps}}.dump());
  };
  CHECK_THROWS_WITH(with_steps(16).encode("a"), mentions("32 times as long"));
  CHECK_THROWS_WITH(with_steps(17), mentions("more than 16 steps"));
}

TEST_CASE("published patterns stay within their budget on long runs") {
  for (const char* name : {"gpt2", "llama3"}) {
    const Tokenizer tokenizer = Tokenizer::load(tokenizer_fixture(name));
    for (const char* unit : {" ", "\n", " \n", "the", "1", "-", "\t!"}) {
      CAPTURE(name, unit);
      const std::string text = repeated_text(unit, 2000) + 'x';
      CHECK(tokenizer.decode(tokenizer.encode(text)) == text);
    }
  }
}
