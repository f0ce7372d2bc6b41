#include <nlohmann/json.hpp>

#include "models/statistical/statistical_translator.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

TEST_CASE("IBM Models 1 and 2 learn NLTK's probabilities") {
  const auto nltk = nlohmann::json::parse(contents_of(HEED_FIXTURES "/alignment.json"));
  std::vector<TextPair> pairs;
  for (const auto& pair : nltk["pairs"]) pairs.push_back({pair[0], pair[1]});
  const Tokenizer words = Tokenizer::train(both_sides_of(pairs), {.kind = TokenKind::word});
  const auto id = [&](const nlohmann::json& word) {
    return word.is_null() ? null_word : words.encode(word.get<std::string>())[0];
  };

  WordAligner aligner(encode_pairs(words, pairs));
  const auto check_table = [&](const char* model) {
    REQUIRE(nltk[model].size() > 50);
    for (const auto& row : nltk[model]) {
      CAPTURE(model, row.dump());
      CHECK(aligner.translation(id(row[0]), id(row[1])) ==
            Approx(row[2].get<double>()).epsilon(1e-9).margin(1e-11));
    }
  };
  const int rounds = nltk["rounds"];
  for (int i = 0; i < rounds; ++i) aligner.improve_model1();
  check_table("model1");
  for (int i = 0; i < rounds; ++i) aligner.improve_model1();
  for (int i = 0; i < rounds; ++i) aligner.improve_model2();
  check_table("model2");
}

TEST_CASE("EM never lowers the likelihood, and each word comes from somewhere") {
  Random random(1);
  std::vector<TokenPair> pairs(30);
  for (TokenPair& pair : pairs) {
    pair = {random_ids({random.below(5)}, 8, random).values(),
            random_ids({1 + random.below(4)}, 8, random).values()};
  }
  WordAligner aligner(pairs);
  double previous = -HUGE_VAL;
  for (int round = 0; round < 10; ++round) {
    const double likelihood = round < 5 ? aligner.improve_model1() : aligner.improve_model2();
    CHECK(likelihood >= std::exchange(previous, likelihood));
  }
  CHECK(agree(sum(aligner.alignment({{1, 99, 2, 3, 4, 5}, {3, 77}}), 1), ones({2})));
  CHECK_THROWS_WITH(WordAligner({}), mentions("no words"));
}

TEST_CASE("Kneser-Ney gives the values worked by hand") {
  // Bigrams: <s> 4 (twice), 4 5 (twice), 5 </s> (twice), <s> 6, 6 </s>. Five kinds, two ending in
  // </s>.
  const NgramModel model({{4, 5}, {4, 5}, {6}}, 8, {.order = 2, .discount = 0.5});
  const double five = (1 - 0.5 + 0.5 * 4 / 8) / 5, end = (2 - 0.5 + 0.5 * 4 / 8) / 5;
  CHECK(model.probability(5, std::vector{7}) == Approx(five));
  CHECK(model.probability(5, std::vector{4}) == Approx((2 - 0.5 + 0.5 * five) / 2));
  CHECK(model.probability(end_token, std::vector{4}) == Approx(0.5 * end / 2));
  CHECK(model.perplexity({{}}) == Approx(3 / (0.5 * 2 * end)));
}

TEST_CASE("an n-gram model's probabilities add up to 1 after any history") {
  Random random(2);
  const auto sentence = [&] { return random_ids({random.below(6)}, 9, random).values(); };
  std::vector<std::vector<int>> sentences(20);
  std::ranges::generate(sentences, sentence);
  for (int order = 1; order <= 5; ++order) {
    const NgramModel model(sentences, 12, {.order = order});
    for (int trial = 0; trial < 10; ++trial) {
      const std::vector<int> history = sentence();
      double total = 0;
      for (int word = 0; word < 12; ++word) total += model.probability(word, history);
      CHECK(total == Approx(1));
    }
  }
  CHECK_THROWS_WITH(NgramModel({{12}}, 12), mentions("id 12"));
  CHECK_THROWS_WITH(NgramModel({}, 12, {.order = 0}), mentions("order"));
}

TEST_CASE("the statistical translator reorders, and copies what it does not know") {
  std::vector<TextPair> pairs;
  for (const TextPair& noun : {TextPair{"cat", "gato"}, {"dog", "perro"}, {"car", "coche"}}) {
    pairs.push_back({"the " + noun.source, "el " + noun.target});
    for (const TextPair& colour : {TextPair{"red", "rojo"}, {"black", "negro"}, {"old", "viejo"}}) {
      if (noun.source == "dog" && colour.source == "red") continue;
      pairs.push_back({fmt::format("the {} {}", colour.source, noun.source),
                       fmt::format("el {} {}", noun.target, colour.target)});
    }
  }
  const StatisticalTranslator translator(pairs);
  CHECK(translator.translate("the red dog", {.jump_cost = 0.1}) == "el perro rojo");
  CHECK(translator.translate("the red dog", {.window = 1}) != "el perro rojo");
  CHECK_THAT(translator.translate("the <unk> Zürich"), mentions("<unk> Zürich"));
  CHECK(translator.translate(" ").empty());
  CHECK_THROWS_WITH(translator.translate("the", {.beam = 0}), mentions("beam"));
}
