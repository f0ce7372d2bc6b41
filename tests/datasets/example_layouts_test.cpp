// The zoo's corpora and word vectors, in the other layouts that they come in.

#include <string>
#include <utility>
#include <vector>

#include "datasets/readers/labelled.hpp"
#include "datasets/readers/questions.hpp"
#include "datasets/readers/word_vectors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

TEST_CASE("labels and texts are found by their names, in any table") {
  const TemporaryFolder folder;
  for (const auto& [name, text] :
       {std::pair{"a.csv", "text,label\nGood film,1\nBad,0\n"},
        {"a.csv", ";text;label\n0;Good film;1\n1;Bad;0\n"},
        {"a.txt", "sentence\tlabel\nGood film\t1\nBad\t0\n"},
        {"a", "1 Good film\r0 Bad\r"},
        {"a", R"([{"text": "Good film", "label": 1, "idx": 0}, {"text": "Bad", "label": 0}])"}}) {
    CAPTURE(text);
    const std::vector<LabelledText> examples = read_labelled_texts(folder.write(name, text));
    REQUIRE(examples.size() == 2);
    CHECK(examples[0].text == "Good film");
    CHECK(examples[0].label == "1");
  }
  const auto piped = folder.write("pipe", "1,Good film\n0,Bad film\n");
  CHECK_THROWS_WITH(read_labelled_texts(piped), mentions(".format = Format::csv"));
  CHECK(read_labelled_texts(piped, {.format = TextOptions::Format::csv}).at(1).label == "0");
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("a.csv", "0,1,a\n1,1,b\n2,0,c\n")),
                    mentions("column 1 is an index"));
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("a.csv", "1,a\n1,b\n2,Total\n")),
                    mentions("is a total"));
  CHECK(read_labelled_texts(folder.write("a.csv", "1,a,x\n1,b,y\n0,c,z\n")).size() == 3);
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("a", "a\t1\nb\t0\nc\t1\nd\t0\ne\t1\n")),
                    mentions(R"(.columns = {"2", "1"})"));
}

TEST_CASE("documents and sentence pairs come as arrays, CSV and JSON too") {
  const TemporaryFolder folder;
  CHECK(read_documents(folder.write("d", "[\n{\"label\": 1,\n\"sentences\": [\"a\"]}\n]")).size() ==
        1);
  CHECK_THROWS_WITH(read_documents(folder.write("d", R"({"label": NaN, "sentences": []})")),
                    mentions("line 1: NaN is not JSON"));
  for (const auto& [name, text] :
       {std::pair{"p.csv", ",premise,hypothesis,label\n0,\"A \"\"b\"\"\",c,2\n"},
        {"p.tsv", "premise\thypothesis\tlabel\r\"A \"\"b\"\"\"\tc\t2\r"},
        {"p", R"({"label": 2, "premise": "A \"b\"", "hypothesis": "c"})"}}) {
    CAPTURE(text);
    const SentencePair pair = read_sentence_pairs(folder.write(name, text)).at(0);
    CHECK(pair.premise + '|' + pair.hypothesis + '|' + pair.label == "A \"b\"|c|2");
  }
}

TEST_CASE("bAbI's lines may end in CR, and a tab in the wrong place is an error") {
  const TemporaryFolder folder;
  CHECK(read_babi(folder.write("qa", "1 Fox left.\r2 Who left?\tFox\t1\r")).at(0).answer == "Fox");
  CHECK_THROWS_WITH(read_babi(folder.write("qa", "1 Fox left.\n2 Who\tleft?\t1\t1\n")),
                    mentions("qa, line 2"));
}

TEST_CASE("SQuAD 2.0 is refused by name") {
  const TemporaryFolder folder;
  const auto path = folder.write("s.json", R"({"version": "v2.0", "data": [{"paragraphs": [
    {"context": "A fox.", "qas": [{"question": "Which owl?", "answers": [], "is_impossible": true}]}
  ]}]})");
  CHECK_THROWS_WITH(read_squad(path), mentions("SQuAD 2.0") && mentions("Which owl?"));
}

TEST_CASE("a word vector whose word is not UTF-8 is skipped and counted") {
  const TemporaryFolder folder;
  for (const char* text :
       {"caf\xC3 3 4\nfox 1 2\nowl .5 -6e-1\n", "3 2\rfox 1 2\rcaf\xC3 3 4\rowl +0.5 -0.6\r"}) {
    const WordVectors vectors = read_word_vectors(folder.write("v", text));
    CHECK(vectors.words == std::vector<std::string>{"fox", "owl"});
    CHECK(vectors.skipped == 1);
    CHECK(std::vector(vectors.values.data(), vectors.values.data() + 4) ==
          std::vector{1.0F, 2.0F, 0.5F, -0.6F});
  }
  CHECK_THROWS_WITH(read_word_vectors(folder.write("v", "caf\xE9 1 2\n")), mentions(".encoding"));
  CHECK(read_word_vectors(folder / "v", {.encoding = "Latin-1"}).words.at(0) == "café");
}
