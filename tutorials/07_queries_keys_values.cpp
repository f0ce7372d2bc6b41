// Queries, keys and values: attention as a soft dictionary, the padding mask, and the scale.

#include <heed.hpp>

#include "tutorials/support/translation.hpp"

using namespace heed;

// The library's ScaledDotAttention, written out, with a switch for its mask.
struct Lookup : Attention {
  bool masked;
  explicit Lookup(bool masked) : masked(masked) {}

  // queries [B, Q, d], keys [B, T, d], values [B, T, d]
  Attended attend(const Tensor& queries, const Memory& memory) const override {
    const float scale = 1 / std::sqrt(static_cast<float>(queries.size(2)));
    const Tensor scores = scale * matmul(queries, memory.keys, {.transpose_b = true});  // [B, Q, T]
    const Tensor weights = masked ? softmax(scores, memory.visible) : softmax(scores);
    return {matmul(weights, memory.values), weights};
  }
};

// The mean of the largest weight, when a random query meets 16 random keys of each size.
Curve sharpness(const std::string& name, const Attention& attention) {
  Curve curve{name};
  fmt::print("largest weight, {:<9}", name);
  for (int size : {4, 16, 64, 128, 256}) {
    const Memory memory = attention.prepare(randn({200, 16, size}));
    const Tensor weights = attention(randn({200, size}), memory).weights;
    curve.add(size, mean(max(weights, 1)).item());
    fmt::print("  d={} {:.2f}", size, curve.y.back());
  }
  fmt::print("\n");
  return curve;
}

// How far the logits of one sentence move when a long neighbour in its batch pads it.
float effect_of_padding(const Translator& translator, const TextPair& text) {
  const TokenPair pair = encode_pairs(translator.tokenizer(), {text})[0];
  const Ids padded =
      pad_with_end({pair.source, std::vector<int>(pair.source.size() + 50, unknown_token)});
  const Ids target = pad_with_end({pair.target});
  const Inference inference;
  const Tensor alone = translator.model().logits(pad_with_end({pair.source}), target);
  return max(abs(translator.model().logits(narrow(padded, 0, 0, 1), target) - alone)).item();
}

void tutorial(const Lesson& lesson) {
  const Curve raw = sharpness("unscaled", DotAttention()),
              scaled = sharpness("scaled", Lookup(true));
  lesson.save(
      "scale.svg",
      to_svg(LineChart{
          "Random queries and keys", "size d of a key", "largest of 16 weights", {raw, scaled}}));

  const ToyTranslation data = sentence_pairs(lesson);
  TranslatorRecipe recipe = small_recipe(lesson, Architecture::pre_attention, data);
  recipe.attention = [](int /*size*/) { return std::make_unique<Lookup>(true); };
  const Translator translator = train_translator({data.train}, recipe).translator;
  const TextPair shown = pair_to_show(data.test);
  const Translation translation = translator.translate({shown.source}, {.attention = true})[0];
  fmt::print("{}\n{}\n", shown.source, translation.text);
  lesson.save("attention.svg", to_svg({translation.alignment}));

  // The same weights, without the mask.
  translator.save(lesson.folder / "model");
  const Translator unmasked = Translator::load(
      lesson.folder / "model", [](int /*size*/) { return std::make_unique<Lookup>(false); });
  const float with_mask = effect_of_padding(translator, shown),
              without = effect_of_padding(unmasked, shown);
  fmt::print("50 tokens of padding move the logits by {:.4f} with the mask, {:.4f} without\n",
             with_mask, without);

  lesson.claim(raw.y.back() > 0.85 && std::abs(scaled.y.back() - scaled.y.front()) < 0.1,
               "unscaled attention hardens as keys grow, and scaled attention does not");
  lesson.claim(with_mask < 1e-4 && without > 0.01, "only the mask makes padding harmless");
  const Translator start(translator.config(), translator.tokenizer(), recipe.attention);
  lesson.learned("accuracy", word_accuracy(start, data.test), word_accuracy(translator, data.test),
                 0.15);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial, sentence_pair_files); }
