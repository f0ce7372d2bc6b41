// Which attention heads does a Transformer need? Train a small one, then zero one head at a time
// and see how much the validation loss rises (Michel et al., 2019).

#include <algorithm>
#include <heed.hpp>
#include <heed/modules.hpp>

using namespace heed;

constexpr int heads = 4;

// The loss with one head of one attention layer zeroed.
double ablated_loss(const Module& model, const TrainingTask& task, const std::string& name,
                    int head) {
  const Mask others = unsqueeze(arange(heads), 1) != static_cast<float>(head);  // [heads, 1]
  Hooks hooks(model);
  // x is [batch, queries, heads, size / heads], before the output projection mixes the heads.
  hooks.replace(name, [&](const Tensor& x) { return where(others, x, 0); });
  return task.valid_loss();
}

int main() {
  const ToyTranslation toy = toy_translation({.train = 3000, .valid = 100});
  const Tokenizer tokenizer = Tokenizer::train(both_sides_of(toy.train), {.kind = TokenKind::word});
  const Translator translator({.architecture = Architecture::transformer,
                               .embedding_size = 48,
                               .heads = heads,
                               .feed_forward_size = 96},
                              tokenizer);
  const Seq2Seq& model = translator.model();

  Adam adam(model.parameters(), {.rate = 0.01F});
  const TrainingTask task = seq2seq_task(model, encode_pairs(tokenizer, toy.train),
                                         encode_pairs(tokenizer, toy.valid), {.batch_tokens = 300});
  train(model, adam, task, {.epochs = 6, .clip = 1, .schedule = {.decay = Decay::linear}});

  const Inference inference;
  const double intact = task.valid_loss();
  fmt::print("validation loss: {:.3f}\nits rise without each head:\n", intact);
  double largest_rise = 0;
  for (const std::string& name : module_names(model)) {
    if (!name.ends_with(".heads")) continue;
    fmt::print("{:<38}", name);
    for (int head = 0; head < heads; ++head) {
      const double rise = ablated_loss(model, task, name, head) - intact;
      largest_rise = std::max(largest_rise, rise);
      fmt::print(" {:+.3f}", rise);
    }
    fmt::print("\n");
  }
  return largest_rise > intact ? 0 : 1;  // some head matters enough to double the loss
}
