// The Transformer: self-attention by hand, positions, the causal mask, subwords, and its heads.

#include <fmt/ranges.h>

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

// Every word is a query, a key and a value. x [T, d] -> [T, d]
Attended self_attention(const Tensor& x, const Mask& visible = {}) {
  const Tensor scores =
      matmul(x, x, {.transpose_b = true}) / std::sqrt(static_cast<float>(x.size(1)));
  const Tensor weights = softmax(scores, visible);
  return {matmul(weights, x), weights};
}

float distance(const Tensor& a, const Tensor& b) { return max(abs(a - b)).item(); }

void three_words(const Lesson& lesson) {
  const Tensor words({3, 4}, {2, 0, 1, 0,    // dog
                              0, 2, 0, 0,    // bites
                              1, 0, 1, 1});  // man
  fmt::print("weights for \"dog bites man\":\n{}\n", self_attention(words).weights);

  // What becomes of "dog" when it is bitten instead?
  const Tensor swapped = index_select(words, 0, Ids({2, 1, 0}));
  const auto change_in_dog = [&](const Tensor& positions) {
    return distance(select(self_attention(words + positions).context, 0, 0),
                    select(self_attention(swapped + positions).context, 0, 2));
  };
  const float blind = change_in_dog(zeros({3, 4})),
              told = change_in_dog(sinusoidal_positions(3, 4));
  fmt::print("\"man bites dog\" changes \"dog\" by {:.3f} without positions, {:.3f} with\n", blind,
             told);

  // What becomes of "dog bites" when the last word is another?
  const Tensor other = index_select(words, 0, Ids({0, 1, 0}));
  const auto change_in_past = [&](const Mask& visible) {
    return distance(narrow(self_attention(words, visible).context, 0, 0, 2),
                    narrow(self_attention(other, visible).context, 0, 0, 2));
  };
  const float open = change_in_past({}), causal = change_in_past(causal_mask(3, 3));
  fmt::print("a new last word changes the others by {:.3f} without the causal mask, {:.3f} with\n",
             open, causal);

  lesson.claim(blind < 1e-6 && told > 0.1,
               "self-attention is blind to order until positions are added");
  lesson.claim(open > 0.1 && causal == 0, "the causal mask hides the future");
}

// One line for each head: how far from its own position it looks, and how sharply.
void describe_heads(const std::vector<Translation>& translations) {
  fmt::print("{:<34} head  mean offset  largest weight\n", "layer");
  for (std::size_t h = 0; h < translations[0].attention.size(); ++h) {
    double offset = 0, largest = 0, rows = 0;
    for (const Translation& translation : translations) {
      const AttentionMap& map = translation.attention[h].map;
      const int queries = static_cast<int>(map.queries.size());
      const Tensor weights({queries, static_cast<int>(map.keys.size())}, map.weights);
      offset += sum(to_tensor(argmax(weights)) - arange(queries)).item();
      largest += sum(max(weights, 1)).item();
      rows += queries;
    }
    const HeadAttention& head = translations[0].attention[h];
    if (head.layer.find(".0.") == std::string::npos) continue;  // the first layers are enough
    fmt::print("{:<34} {:<5} {:<+12.1f} {:.2f}\n", head.layer, head.head, offset / rows,
               largest / rows);
  }
}

void tutorial(const Lesson& lesson) {
  three_words(lesson);

  const ToyTranslation data = sentence_pairs(lesson);
  TranslatorRecipe recipe = small_recipe(lesson, Architecture::transformer, data);
  if (lesson.files.empty()) {
    recipe.tokenizer = {.kind = TokenKind::bpe, .vocab_size = 900};
    recipe.model.embedding_size = 64;
    recipe.model.encoder_layers = recipe.model.decoder_layers = 2;
    recipe.model.feed_forward_size = 128;
    recipe.optimizer.rate = 0.005F;
    recipe.training.epochs = lesson.epochs(12, 1, 0);
  }
  const Translator translator = train_translator({data.train}, recipe).translator;
  const Tokenizer& tokenizer = translator.tokenizer();
  fmt::print("\nsubwords: {}\n\n",
             fmt::join(tokenizer.tokens(tokenizer.encode("die Königskinder")), " "));

  std::vector<std::string> sources = sources_of(data.test);
  sources.resize(std::min<std::size_t>(sources.size(), 20));
  sources[0] = pair_to_show(data.test).source;
  const std::vector<Translation> translations = translator.translate(sources, {.attention = true});
  describe_heads(translations);

  std::vector<AttentionExample> examples;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    examples.push_back(attention_example(sources[i], translations[i]));
  }
  lesson.save("attention.html", to_html(examples));
  std::vector<AttentionMap> heads = examples[0].layers.front().heads;
  for (const AttentionMap& map : examples[0].layers.back().heads) heads.push_back(map);
  lesson.save("heads.svg", to_svg(heads, {.columns = recipe.model.heads}));

  const double accuracy = word_accuracy(translator, data.test);
  lesson.claim(accuracy > 0.9, "attention alone can translate");
  lesson.learned("accuracy", word_accuracy(untrained(translator), data.test), accuracy, 0.15);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, sentence_pair_files); }
