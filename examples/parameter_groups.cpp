// Parameter groups, a moving average of the weights and a callback after each step. The model
// learns to tell German sentences from English ones by the mean of their characters' embeddings.

#include <heed.hpp>

using namespace heed;

struct Labelled {
  std::vector<int> characters;
  int language;
};

struct LanguageGuesser : Module {
  Embedding embed;
  Linear output;

  LanguageGuesser(int vocab, int size)
      : embed(child("embed", Embedding(vocab, size))), output(child("output", Linear(size, 2))) {}

  // -> logits [B, 2]
  Tensor operator()(const std::vector<Labelled>& batch) const {
    const Ids characters = pad_tokens(each(batch, &Labelled::characters));
    return output(mean_pool(embed(characters), characters != pad_token));
  }

  Loss loss(const std::vector<Labelled>& batch) const {
    return cross_entropy((*this)(batch), Ids(each(batch, &Labelled::language)));
  }
};

std::vector<Labelled> labelled(const Tokenizer& tokenizer, const std::vector<TextPair>& pairs) {
  std::vector<Labelled> sentences;
  for (const TextPair& pair : pairs) {
    sentences.push_back({tokenizer.encode(pair.source), 0});
    sentences.push_back({tokenizer.encode(pair.target), 1});
  }
  return sentences;
}

int main() {
  const ToyTranslation toy = toy_translation({.train = 1000});
  const Tokenizer tokenizer =
      Tokenizer::train(both_sides_of(toy.train), {.kind = TokenKind::character});
  const LanguageGuesser model(tokenizer.size(), 8);

  // The embeddings learn faster than the rest, and neither they nor the bias decay.
  AdamW optimizer(model.parameters(), {.rate = 0.02F, .weight_decay = 0.1F});
  optimizer.add_group({.parameters = model.embed.parameters(), .rate = 0.1F, .weight_decay = 0});
  optimizer.add_group({.parameters = {model.output.bias}, .weight_decay = 0});

  TrainingTask task = example_task(labelled(tokenizer, toy.train),
                                   [&](const auto& batch) { return model.loss(batch); });
  task.after_step = [](const TrainingTask::Step& step) {
    if (step.step % 25 != 0) return;
    fmt::print("step {}: loss {:.3f}, rate {:.4f}\n", step.step, step.loss, step.rate);
  };
  // The schedule scales every group's rate, and the model ends with the average of its weights.
  train(model, optimizer, task,
        {.epochs = 2, .schedule = {10, Decay::cosine}, .moving_average = 0.95F});

  const Inference inference;
  const std::vector<Labelled> test = labelled(tokenizer, toy.test);
  const Ids guesses = argmax(model(test));
  int right = 0;
  for (int i = 0; i < guesses.numel(); ++i) right += guesses[i] == test[i].language ? 1 : 0;
  fmt::print("{} of {} unseen sentences are right\n", right, test.size());
  return right > 380 ? 0 : 1;
}
