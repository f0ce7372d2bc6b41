// The readers of the zoo's corpora.

#include <nlohmann/json.hpp>

#include "datasets/metrics/answers.hpp"
#include "datasets/readers/labelled.hpp"
#include "datasets/readers/word_vectors.hpp"
#include "datasets/toy/stories.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("labelled texts come from lines or from tables") {
  const TemporaryFolder folder;
  for (const auto& [name, text] : {std::pair{"a.train", "\uFEFF1\u00A0Good, no?\r\n\r\n0\tBad"},
                                   {"a.csv", "1,\"Good, no?\"\n0,Bad\n"}}) {
    const std::vector<LabelledText> examples = read_labelled_texts(folder.write(name, text));
    CHECK(examples.at(0).text == "Good, no?");
    CHECK(labels_of(examples) == std::vector<std::string>{"0", "1"});
  }
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("b", "1 a\n\n0\n")),
                    mentions("b, line 3: expected a label"));
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("b.tsv", "1\ta\n0\t\n")),
                    mentions("b.tsv, line 2") && mentions("lack a label or a text"));
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("b.csv", "1,a\n0,b\n1,c, d\n")),
                    mentions("too many columns"));
  CHECK(read_labelled_texts(folder.write("b", "very bad\tAwful")).at(0).label == "very bad");
  CHECK_THROWS_WITH(read_labelled_texts(folder.write("c", "\n")), mentions("no examples"));
}

TEST_CASE("documents and sentence pairs are read by their names") {
  const TemporaryFolder folder;
  const Document document =
      read_documents(folder.write("d", R"({"sentences": ["a\u0001b", "c"], "label": 1})")).at(0);
  CHECK(document.parts == std::vector<std::string>{"a b", "c"});
  CHECK(document.label == "1");
  CHECK_THROWS_WITH(read_documents(folder.write("d", "\n{\"label\": \"x\"}")),
                    mentions("d, line 2") && mentions("sentences"));

  CHECK_THROWS_WITH(read_documents(folder.write("d", R"({"label": " ", "sentences": []})")),
                    mentions("label is empty"));
  for (const char* text :
       {"pair_ID\tsentence_A\tsentence_B\tscore\tentailment_judgment\r\n1\ta\tb\t4.5\tNEUTRAL\r\n",
        "A title\nLabel\tPremise\tHypothesis\nNEUTRAL\ta\tb\t\n\t\t\nLabel\tPremise\tHypothesis"}) {
    const std::vector<SentencePair> pairs = read_sentence_pairs(folder.write("p", text));
    REQUIRE(pairs.size() == 1);
    CHECK(pairs[0].premise + pairs[0].hypothesis + pairs[0].label == "abNEUTRAL");
  }
  CHECK_THROWS_WITH(
      read_sentence_pairs(folder.write("p", "premise\thypothesis\tlabel\na\tb\tc\td")),
      mentions("more columns"));
  CHECK_THROWS_WITH(read_sentence_pairs(folder.write("p", "a\tb\tc\n")), mentions("header"));
  CHECK_THROWS_WITH(read_sentence_pairs(folder.write("p", "premise\thypothesis\tlabel\na\tb\n")),
                    mentions("p, line 2"));
}

TEST_CASE("a stratified split takes the same share of each label, and loses nothing") {
  std::vector<LabelledText> examples(50);
  for (int i = 0; i < 50; ++i) examples[i] = {std::to_string(i), i < 40 ? "common" : "rare"};
  const std::vector<LabelledText> taken = take_stratified(examples, 0.2, 1);
  CHECK(taken.size() == 10);
  CHECK(std::ranges::count(taken, "rare", &LabelledText::label) == 2);
  std::set<std::string> all;
  for (const auto& part : {taken, examples}) {
    for (const LabelledText& example : part) all.insert(example.text);
  }
  CHECK(all.size() == 50);
}

TEST_CASE("bAbI questions become stories, spans and blanks") {
  const TemporaryFolder folder;
  const std::vector<Story> stories = read_babi(
      folder.write("qa",
                   "1 Fox went to the barn.\n2 Where is Fox? \tbarn\t1\n3 Owl went to the barn.\n4 "
                   "Where is Owl?\tbarn\t3\n1 Hen left.\n2 Which way?\tn,e\t1 1\n"));
  REQUIRE(stories.size() == 3);
  CHECK(stories[1].support == std::vector{1});
  CHECK(stories[2].sentences == std::vector<std::string>{"Hen left."});
  CHECK(as_span(stories[1]).answer_begin == 38);
  CHECK(as_cloze(stories[1]).question == "Owl is in the _");
  CHECK_THROWS_WITH(as_span(stories[2]), mentions("n,e"));
  CHECK_THROWS_WITH(read_babi(folder.write("qa", "1 a.\n3 b.\n")), mentions("qa, line 2"));
  CHECK_THROWS_WITH(read_babi(folder.write("qa", "1 a.\n2 Where? barn 1\n")),
                    mentions("needs a tab"));

  for (int facts : {1, 2}) {
    for (const Story& story : toy_stories({50, facts})) {
      const PassageQuestion span = as_span(story);
      CHECK(span.passage.substr(span.answer_begin, story.answer.size()) == story.answer);
    }
  }
}

TEST_CASE("SQuAD's offsets count code points of the raw text") {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& answers) {
    return read_squad(folder.write(
        "s.json",
        R"({"data": [{"paragraphs": [{"context": " Cafe\u0301  \ud83d\ude00 is open", "qas": [{"question": "Q?", "answers": [)" +
            answers + "]}]}]}]}"));
  };
  const PassageQuestion question =
      read(R"({"text": "is open", "answer_start": 10}, {"text": "open", "answer_start": 13})")
          .at(0);
  CHECK(question.passage.substr(question.answer_begin) == "is open");
  CHECK(question.answers.size() == 2);
  CHECK_THROWS_WITH(read(R"({"text": "open", "answer_start": 3})"),
                    mentions("s.json") && mentions("answer_start"));
  CHECK_THROWS_WITH(read(""), mentions("no answer"));
  CHECK_THROWS_WITH(read("{"), mentions("not SQuAD's JSON"));
}

TEST_CASE("exact match and F1 equal those of torchmetrics") {
  for (const auto& row : nlohmann::json::parse(contents_of(HEED_FIXTURES "/answers.json"))) {
    CAPTURE(row.dump());
    const AnswerScore score = score_answer(row[0], {row[1].get<std::string>()});
    CHECK(score.exact_match == row[2].get<double>());
    CHECK(score.f1 == Approx(row[3].get<double>()));
  }
  CHECK(score_answer("a fox", {"owl", "The fox!"}).exact_match == 100);
}

TEST_CASE("word vectors are read in GloVe's and word2vec's format") {
  const TemporaryFolder folder;
  const Tokenizer words = Tokenizer::train({"Fox Fox Fox fox fox owl"}, {.kind = TokenKind::word});
  for (const char* text :
       {"fox 1 2\n. . . 3 4\nOWL 5e0 -6\n", "\uFEFF3 2\r\nfox 1 2 \r\n. . . 3 4\r\n\r\nOWL 5 -6"}) {
    const WordVectors vectors = read_word_vectors(folder.write("v", text));
    CHECK(vectors.words == std::vector<std::string>{"fox", ". . .", "OWL"});
    const EmbeddingTable table = embedding_table(vectors, words);
    CHECK(table.found == 3);
    CHECK(agree(narrow(table.values, 0, 4, 3), Tensor({3, 2}, {1, 2, 1, 2, 5, -6})));
    CHECK(read_word_vectors(folder / "v", {.max_words = 1}).words.size() == 1);
  }
  for (const char* text :
       {"a 1 2\nb 1\n", "a 1 2\nb 1 2 3\n", "a 1 2\nb 1 nan\n", "a 1 2\nb 1,5 2\n"}) {
    CHECK_THROWS_WITH(read_word_vectors(folder.write("v", text)),
                      mentions("v, line 2: expected a word and 2 numbers"));
  }
  CHECK_THROWS_WITH(read_word_vectors(folder.write("v", "9 2\na 1 2\n")), mentions("promises 9"));
  CHECK_THROWS_WITH(embedding_table({{"yak"}, ones({1, 2})}, words), mentions("none of"));
}
