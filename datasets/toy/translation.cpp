#include "datasets/toy/translation.hpp"

#include <algorithm>
#include <unordered_set>

#include "autograd/error.hpp"
#include "autograd/random.hpp"
#include "datasets/toy/lexicon.hpp"

namespace heed {
namespace detail::toy {
namespace {

std::string joined(std::initializer_list<std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += ' ';
    text += part;
  }
  return text;
}

struct Subject {
  TextPair text;
  int form;  // of its verb
};

// English has one word order here. German has three, made of the same parts.
struct Clause {
  std::string english;
  std::string subject, finite, objects, particle, other_verb;

  // er macht die Tür auf; er will die Tür aufmachen
  std::string verb_second() const {
    return joined({subject, finite, objects, particle, other_verb});
  }
  // (heute) macht er die Tür auf
  std::string inverted() const { return joined({finite, subject, objects, particle, other_verb}); }
  // (weil) er die Tür aufmacht; (weil) er die Tür aufmachen will
  std::string verb_last() const {
    return joined({subject, objects, other_verb, particle + finite});
  }
};

// Every draw is a statement of its own: compilers evaluate arguments in different orders.
class Grammar {
 public:
  explicit Grammar(std::uint64_t seed) : random_(seed) {}

  TextPair sentence() {
    used_.clear();
    TextPair pair = unpunctuated();
    for (std::string* text : {&pair.source, &pair.target}) {
      if ((*text)[0] >= 'a') (*text)[0] += 'A' - 'a';
      *text += '.';
    }
    return pair;
  }

 private:
  bool chance(int percent) { return random_.below(100) < percent; }

  template <class T, std::size_t size>
  const T& pick(const std::array<T, size>& items) {
    return items[random_.below(size)];
  }

  // A word that is of one of `kinds`, and not yet in the sentence.
  template <class T, std::size_t size>
  const T& pick_new(const std::array<T, size>& items, int kinds) {
    while (true) {
      const T& item = pick(items);
      if ((item.kinds & kinds) != 0 && used_.insert(item.english).second) return item;
    }
  }

  TextPair noun_phrase(int kinds, Case role, bool definite) {
    const Noun& noun = pick_new(nouns, kinds);
    auto declined = [&](const Declension& table) -> std::string {
      return table[static_cast<int>(role)][static_cast<int>(noun.gender)];
    };
    TextPair words{noun.english, noun.german};
    if (chance(30)) {
      const Adjective& adjective = pick_new(adjectives, noun.kinds);
      std::string ending = declined(definite ? weak_endings : mixed_endings);
      words = {joined({adjective.english, words.source}),
               joined({adjective.stem + ending, words.target})};
    }
    TextPair article{"the", declined(definite_articles)};
    if (!definite && noun.kinds != person && chance(40)) {
      article = {"my", "mein" + declined(ein_endings)};
    } else if (!definite) {
      article = {words.source.find_first_of("aeiou") == 0 ? "an" : "a",
                 "ein" + declined(ein_endings)};
    }
    return {joined({article.source, words.source}), joined({article.target, words.target})};
  }

  Subject subject() {
    if (chance(40)) {
      const Phrase& pronoun = pick(pronouns);
      return {{pronoun.english, pronoun.german}, static_cast<int>(pronoun.form)};
    }
    return {noun_phrase(person, Case::nominative, chance(65)), static_cast<int>(Form::third)};
  }

  TextPair objects_of(const Verb& verb) {
    TextPair recipient, place;
    if (verb.takes_recipient) recipient = noun_phrase(person, Case::dative, true);
    // German would put a place before an indefinite object, so only definite ones get a place.
    bool definite = chance(50);
    TextPair object = noun_phrase(verb.objects, verb.object_case, definite);
    if (verb.takes_place && definite && chance(70)) {
      const Phrase& phrase = pick(places);
      place = {phrase.english, phrase.german};
    }
    return {joined({recipient.source, object.source, place.source}),
            joined({recipient.target, object.target, place.target})};
  }

  Clause clause() {
    Subject who = subject();
    const Verb& verb = pick(verbs);
    TextPair objects = objects_of(verb);
    if (chance(55)) {
      return {joined({who.text.source, verb.english[who.form], objects.source}),
              who.text.target,
              verb.german[who.form],
              objects.target,
              verb.particle,
              ""};
    }
    const LeadingVerb& auxiliary = pick(auxiliaries);
    int next = static_cast<int>(auxiliary.next);
    return {
        joined({who.text.source, auxiliary.english[who.form], verb.english[next], objects.source}),
        who.text.target,
        auxiliary.german[who.form],
        objects.target,
        "",
        std::string(verb.particle) + verb.german[next]};
  }

  TextPair unpunctuated() {
    Clause first = clause();
    int shape = random_.below(100);
    if (shape < 30) return {first.english, first.verb_second()};
    if (shape < 55) {
      const Phrase& adverb = pick(adverbs);
      return {joined({adverb.english, first.english}), joined({adverb.german, first.inverted()})};
    }
    if (shape < 80) {
      Subject who = subject();
      const LeadingVerb& verb = pick(reporting_verbs);
      return {joined({who.text.source, verb.english[who.form], "that", first.english}),
              joined({who.text.target, verb.german[who.form]}) + ", dass " + first.verb_last()};
    }
    Clause second = clause();
    const Phrase& conjunction = pick(conjunctions);
    return {joined({first.english, conjunction.english, second.english}),
            joined({first.verb_second() + ",", conjunction.german, second.verb_last()})};
  }

  Random random_;
  std::unordered_set<std::string> used_;
};

bool has_usual_length(const std::string& sentence) {
  auto words = std::count(sentence.begin(), sentence.end(), ' ') + 1;
  return words >= 4 && words <= 18;
}

}  // namespace
}  // namespace detail::toy

ToyTranslation toy_translation(const ToyTranslationOptions& options) {
  if (std::min({options.train, options.valid, options.test}) < 0 ||
      0LL + options.train + options.valid + options.test > 1'000'000) {
    detail::fail(
        "toy_translation: sizes must be 0 or more, and a million at most in all; got {}, {} and {}",
        options.train, options.valid, options.test);
  }
  detail::toy::Grammar grammar(options.seed);
  std::unordered_set<std::string> seen;
  auto draw = [&](int count) {
    std::vector<TextPair> pairs;
    while (static_cast<int>(pairs.size()) < count) {
      TextPair pair = grammar.sentence();
      if (detail::toy::has_usual_length(pair.source) &&
          detail::toy::has_usual_length(pair.target) && seen.insert(pair.source).second) {
        pairs.push_back(std::move(pair));
      }
    }
    return pairs;
  };
  // In this order, a larger training set leaves the other two as they were.
  ToyTranslation corpus;
  corpus.test = draw(options.test);
  corpus.valid = draw(options.valid);
  corpus.train = draw(options.train);
  return corpus;
}

}  // namespace heed
