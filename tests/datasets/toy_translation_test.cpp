#include "datasets/toy/translation.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "tests/support/catch.hpp"

using namespace heed;

TEST_CASE("toy sentences are distinct, short and repeatable") {
  ToyTranslation toy = toy_translation({.train = 2000, .valid = 50, .test = 70});
  CHECK(toy.valid.size() == 50);
  CHECK(toy.test.size() == 70);
  std::set<std::string> sources;
  for (const auto* part : {&toy.train, &toy.valid, &toy.test}) {
    for (const TextPair& pair : *part) {
      sources.insert(pair.source);
      for (const std::string& text : {pair.source, pair.target}) {
        auto words = std::count(text.begin(), text.end(), ' ') + 1;
        REQUIRE((words >= 4 && words <= 18));
      }
    }
  }
  CHECK(sources.size() == 2120);
  CHECK(toy.test == toy_translation({.train = 0, .test = 70}).test);
  CHECK(toy.test != toy_translation({.train = 0, .test = 70, .seed = 2}).test);
  CHECK_THROWS_WITH(toy_translation({.train = -1}), mentions("-1"));
}

TEST_CASE("toy German has its cases, agreement and word order") {
  // Whenever the English has the first phrase, the German has the second.
  const std::map<std::string, std::string> rules = {{"helps the woman", "der Frau"},
                                                    {"visits the man", "den Mann"},
                                                    {"gives the child", "dem Kind"},
                                                    {"thanks a king", "einem König"},
                                                    {"A young teacher", "Ein junger Lehrer"},
                                                    {"a red book", "ein rotes Buch"},
                                                    {"the old key", "den alten Schlüssel"},
                                                    {"my green lamp", "meine grüne Lampe"},
                                                    {"Today he has", "Heute hat er "},
                                                    {"He opens", " auf"},
                                                    {"Perhaps we can", "Vielleicht können wir "},
                                                    {"that she calls", " anruft."},
                                                    {"because they invite", " einladen."},
                                                    {"that he has closed", " zugemacht hat."},
                                                    {"I know that", "Ich weiß, dass "}};
  std::vector<TextPair> pairs = toy_translation({.train = 15000}).train;
  for (const auto& rule : rules) {
    int uses = 0;
    for (const TextPair& pair : pairs) {
      if (pair.source.find(rule.first) == std::string::npos) continue;
      CHECK_THAT(pair.target, mentions(rule.second));
      ++uses;
    }
    CAPTURE(rule.first);
    CHECK(uses > 0);
  }
}
