// Translation before neural networks: word alignment by EM, an n-gram model, and a beam search.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

// Nobody says which word translates which. EM works it out from what occurs together.
void show_alignment(const Lesson& lesson, const ToyTranslation& data, const Tokenizer& tokenizer) {
  const TokenPair shown = encode_pairs(tokenizer, {pair_to_show(data.test)})[0];
  std::vector<std::string> columns = tokenizer.tokens(shown.source);
  columns.insert(columns.begin(), "(nothing)");
  const std::vector<std::string> rows = tokenizer.tokens(shown.target);

  WordAligner aligner(encode_pairs(tokenizer, data.train));
  std::vector<AttentionMap> maps;
  double previous = -HUGE_VAL;
  bool always_rose = true;
  for (int round = 1; round <= 8; ++round) {
    const double likelihood = round <= 5 ? aligner.improve_model1() : aligner.improve_model2();
    const std::string title = fmt::format("round {}, Model {}", round, round <= 5 ? 1 : 2);
    fmt::print("{}: ln p(word) was {:.3f}\n", title, likelihood);
    always_rose = always_rose && likelihood > std::exchange(previous, likelihood);
    if (round == 1 || round == 5 || round == 8) {
      maps.push_back({rows, columns, aligner.alignment(shown).to_vector(), title});
    }
  }
  lesson.save("alignment.svg", to_svg(maps, {.columns = 3}));
  lesson.claim(always_rose, "every round of EM makes the corpus likelier");
}

void compare_language_models(const Lesson& lesson, const ToyTranslation& data,
                             const Tokenizer& tokenizer) {
  std::vector<std::vector<int>> seen, unseen;
  for (const TextPair& pair : data.train) seen.push_back(tokenizer.encode(pair.target));
  for (const TextPair& pair : data.test) unseen.push_back(tokenizer.encode(pair.target));
  const auto perplexity_of = [&](const NgramModelOptions& options) {
    return NgramModel(seen, tokenizer.size(), options).perplexity(unseen);
  };
  const double one = perplexity_of({.order = 1}), three = perplexity_of({.order = 3});
  const double raw = perplexity_of({.order = 3, .discount = 0});
  fmt::print("perplexity: single words {:.1f}, trigrams {:.1f}, unsmoothed trigrams {:.1f}\n", one,
             three, raw);
  lesson.claim(three < one && std::isinf(raw), "context helps, but only with smoothing");
}

std::vector<std::string> translate_all(const StatisticalTranslator& translator,
                                       const std::vector<TextPair>& pairs,
                                       const StatisticalSearchOptions& search) {
  std::vector<std::string> outputs;
  outputs.reserve(pairs.size());
  for (const TextPair& pair : pairs) outputs.push_back(translator.translate(pair.source, search));
  return outputs;
}

// How freely words should move depends on the languages, so the validation pairs decide.
double best_jump_cost(const StatisticalTranslator& translator, const std::vector<TextPair>& valid) {
  std::map<double, double> cost_by_bleu;
  for (double cost : {0.25, 1.0, 5.65}) {
    const std::vector<std::string> outputs = translate_all(translator, valid, {.jump_cost = cost});
    cost_by_bleu[corpus_bleu(outputs, {targets_of(valid)}).score] = cost;
  }
  return cost_by_bleu.rbegin()->second;
}

void tutorial(const Lesson& lesson) {
  const ToyTranslation data = sentence_pairs(lesson, lesson.brief ? 1000 : 10000);
  const StatisticalTranslator translator(data.train);
  show_alignment(lesson, data, translator.tokenizer());
  compare_language_models(lesson, data, translator.tokenizer());

  const TextPair shown = pair_to_show(data.test);
  fmt::print("\n{:<42}{}\n", "", shown.source);
  const auto evaluate = [&](const char* name, const StatisticalTranslator& model,
                            const StatisticalSearchOptions& search) {
    const std::vector<std::string> outputs = translate_all(model, data.test, search);
    const double bleu = corpus_bleu(outputs, {targets_of(data.test)}).score;
    fmt::print("{:<29} BLEU {:5.2f}  {}\n", name, bleu, model.translate(shown.source, search));
    return std::pair(bleu, outputs);
  };
  const StatisticalTranslator no_em(data.train, {.model1_rounds = 0, .model2_rounds = 0});
  const double before = evaluate("without EM", no_em, {.beam = 1}).first;
  const double word_for_word =
      evaluate("word for word", translator, {.window = 1, .language_weight = 0, .word_bonus = 0})
          .first;
  const double in_order = evaluate("with the language model", translator, {.window = 1}).first;
  const auto [reordered, outputs] = evaluate("and with reordering", translator,
                                             {.jump_cost = best_jump_cost(translator, data.valid)});
  fmt::print("{:<42}{}\n\n", "should be", shown.target);

  std::string text;
  for (const std::string& output : outputs) text += output + '\n';
  lesson.save("translations.txt", text);
  lesson.claim(word_for_word < in_order && in_order < reordered,
               "the language model and reordering each help");
  lesson.learned("BLEU", before, reordered, 15);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, sentence_pair_files); }
