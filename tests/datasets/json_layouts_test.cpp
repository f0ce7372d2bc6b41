// JSON as Hugging Face, pandas, jq and chat tools write it.

#include <string>
#include <vector>

#include "datasets/dialogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

Corpus json_in(const std::string& bytes, const std::vector<std::string>& columns = {},
               const std::string& name = "a.jsonl") {
  const TemporaryFolder folder;
  return read_corpus({folder.write(name, bytes)}, {.columns = columns});
}

std::vector<TextPair> yes_and_no() { return {{"Yes.", "Ja."}, {"No.", "Nein."}}; }

}  // namespace

TEST_CASE("Hugging Face's translation records give their two languages, not their id") {
  const Corpus corpus = json_in(R"({"id": "7", "translation": {"en": "Yes.", "de": "Ja."}}
{"id": "8", "translation": {"de": "Nein.", "en": "No."}})");
  CHECK(corpus.pairs == yes_and_no());
  CHECK_THAT(corpus.notes.at(0),
             mentions("'translation.en' as the source") && mentions("left 'id'"));
  CHECK_THROWS_WITH(json_in(R"({"id": "a7", "en": "Yes.", "de": "Ja."})"),
                    mentions(".columns") && mentions("3 'de' (\"Ja.\")"));
}

TEST_CASE("records of three text fields say which were taken and which was left") {
  CHECK_THAT(json_in(R"({"instruction": "Add.", "input": "1 2", "output": "3"})").notes.at(0),
             mentions("took 'instruction' as the source and 'input' as the target, and left "
                      "'output'; .columns"));
}

TEST_CASE("JSON records are read from lines, arrays and pretty-printed files of any name") {
  const std::string yes = R"({"en": "Yes.", "de": "Ja."})", no = R"({"en": "No.", "de": "Nein."})";
  const std::vector<std::string> texts = {
      fmt::format("{}\n{}\n", yes, no),
      fmt::format("\uFEFF{}\r\uFEFF{}\r", yes, no),
      fmt::format("[{},{}]", yes, no),
      fmt::format("[\n\t{},\n\n\t{}\n]\n", yes, no),
      fmt::format("{{\"version\": 1, \"data\": [{}, {}]}}", yes, no),
      fmt::format("{{\n \"en\": \"Yes.\",\n \"de\": \"Ja.\"\n}}\n{}", no),
      R"([["Yes.", "Ja."], ["No.", "Nein."]])",
      fmt::format("[{},{}{}]", yes, std::string(max_line_bytes, ' '), no)};
  for (const std::string& text : texts) {
    CAPTURE(text.substr(0, 80));
    for (const char* name : {"train.json", "train"}) {
      CHECK(json_in(text, {}, name).pairs == yes_and_no());
    }
  }
  CHECK(json_in("{\"a\": 1}\ta is 1\n", {}, "train").pairs.at(0).source == "{\"a\": 1}");
  CHECK_THROWS_WITH(
      json_in(R"({"en": {"0": "Yes.", "1": "No."}, "de": {"0": "Ja.", "1": "Nein."}})"),
      mentions("orient=\"records\""));
  CHECK_THROWS_WITH(json_in(R"({"en": ["Yes."], "de": ["Ja."]})"),
                    mentions("lists or objects in en"));
  CHECK_THROWS_WITH(json_in(fmt::format("[{}, 3]", yes)), mentions("record 2: not a JSON object"));
  CHECK_THROWS_WITH(json_in(fmt::format("[\n{},\n{}\n", yes, no)), mentions("starts on line 1"));
}

TEST_CASE("nested keys are chosen by path, and a top-level key wins") {
  const std::string nested =
      R"({"source": {"lang": "en", "text": "Yes."}, "target": {"lang": "de", "text": "Ja."}}
{"source": {"lang": "en", "text": "No."}, "target": {"lang": "de", "text": "Nein."}})";
  CHECK(json_in(nested, {"source.text", "target.text"}).pairs == yes_and_no());
  CHECK_THROWS_WITH(json_in(nested), mentions(".columns") && mentions("'target.text'"));
  CHECK_THROWS_WITH(json_in(nested, {"text", "lang"}), mentions("source.text and target.text"));
  CHECK_THROWS_WITH(json_in(nested, {"source", "target"}), mentions("'source.text'"));

  const std::string with_meta = R"({"meta": {"source": "web"}, "target": "Nie."}
{"meta": {"source": "web"}, "source": "Yes.", "target": "Ja."}
{"source": "No.", "target": "Nein.", "meta": {"source": "book"}})";
  CHECK(json_in(with_meta, {"source", "target"}).pairs == yes_and_no());
  CHECK(json_in(with_meta).pairs == yes_and_no());
  CHECK(json_in(with_meta).skipped.at("missing key") == 1);
}

TEST_CASE("a value that is not JSON is named, with its line") {
  const auto with = [](const std::string& value) {
    return json_in("[\"a\", \"b\"]\n{\"en\": \"NaN\", \"de\": \"b\", \"score\": " + value + "}\n");
  };
  CHECK_THROWS_WITH(with("NaN"), mentions("line 2: NaN is not JSON"));
  CHECK_THROWS_WITH(with("Infinity"), mentions("line 2: Infinity is not JSON"));
  CHECK_THROWS_WITH(with("-Infinity"), mentions("line 2: Infinity is not JSON"));
  CHECK_THROWS_WITH(with("None"), mentions("line 2") && mentions("None"));
  CHECK_THROWS_WITH(with("1e999"), mentions("line 2: a number is too large"));
}

TEST_CASE("JSON conversations are read as dialogues") {
  const TemporaryFolder folder;
  const std::string messages =
      R"([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi!"},)"
      R"( {"role": "assistant", "content": null, "tool_calls": []}, {"role": "tool", "content": "9"},)"
      R"( {"role": "assistant", "content": [{"type": "text", "text": "Hello."}]},)"
      R"( {"role": "assistant", "content": "Well?"}])";
  const std::string record = "{\"id\": 1, \"messages\": " + messages + "}";
  const std::vector<std::string> texts = {
      record, messages, '[' + record + ']', R"({"dialog": ["Hi!", "Hello. Well?"]})",
      R"({"conversations": [{"from": "human", "value": "Hi!"}, {"from": "gpt", "value": "Hello. Well?"}]})"};
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK(read_dialogues(folder.write("talk", text)) ==
          std::vector<Dialogue>{{"Hi!", "Hello. Well?"}});
  }
  const auto path = folder.write("talk.jsonl", record + '\n' + record);
  const Corpus corpus = detail::read_dialogue_corpus({path}, {}, {});
  CHECK(corpus.groups == std::vector{0, 1});
  CHECK_THAT(corpus.notes.at(0), mentions("left out 6 messages"));
  CHECK_THROWS_WITH(read_corpus({path}), mentions("read_dialogues()"));

  const auto greeted =
      folder.write("greeted", R"({"messages": [{"role": "assistant", "content": "Yes?"},
{"role": "user", "content": "Help"}, {"role": "assistant", "content": "Gladly."}]})");
  CHECK(detail::read_dialogue_corpus({greeted}, {}, {.replies = Replies::alternate}).pairs ==
        std::vector<TextPair>{{"help", "Gladly."}});
  CHECK(read_dialogues(greeted).at(0).size() == 3);
}

TEST_CASE("a file of another kind is not taken for dialogues") {
  const TemporaryFolder folder;
  const auto pairs = folder.write("a.jsonl", "{\"q\": \"a\"}\n{\"q\": \"b\"}\n");
  CHECK_THROWS_WITH(read_dialogues(pairs), mentions("line 1: expected a conversation"));
  CHECK(read_dialogues(pairs, {.format = TextOptions::Format::lines}).at(0).size() == 2);
  CHECK_THROWS_WITH(read_dialogues(folder.write("a.csv", "q,a\nHi,Hello\n")),
                    mentions("is a table"));
  CHECK(read_dialogues(folder.write("a", "[laughs]\rWhat?\r")) ==
        std::vector<Dialogue>{{"[laughs]", "What?"}});
}
