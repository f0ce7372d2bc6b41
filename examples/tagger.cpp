// A model of your own: a tag for every word. This one puts the capitals back into German, whose
// nouns all have one.

#include <heed.hpp>

using namespace heed;

struct Tagged {
  std::vector<int> words, tags;  // tag 0 is padding
};

struct Tagger : Module {
  Embedding embed;
  BiLSTM lstm;
  Linear output;

  Tagger(int vocab, int size, int tags)
      : embed(child("embed", Embedding(vocab, size))),
        lstm(child("lstm", BiLSTM(size, size))),
        output(child("output", Linear(2 * size, tags))) {}

  // words [B, T] -> logits [B, T, tags]
  Tensor operator()(const Ids& words) const {
    return output(dropout(lstm(embed(words), words != pad_token).outputs, 0.1F));
  }

  Loss loss(const std::vector<Tagged>& batch) const {
    const Ids words = pad_tokens(each(batch, &Tagged::words));
    return cross_entropy((*this)(words), pad_tokens(each(batch, &Tagged::tags)), {.ignore = 0});
  }
};

std::vector<Tagged> tagged(const Tokenizer& tokenizer, const std::vector<TextPair>& pairs) {
  std::vector<Tagged> sentences;
  for (const std::string& text : targets_of(pairs)) {
    Tagged& sentence = sentences.emplace_back();
    for (const Token& token : tokenizer.split(text)) {
      sentence.words.push_back(token.id);
      sentence.tags.push_back(token.text == tokenizer.token(token.id) ? 1 : 2);
    }
  }
  return sentences;
}

int main() {
  const ToyTranslation toy = toy_translation({.train = 2000});
  const Tokenizer tokenizer =
      Tokenizer::train(targets_of(toy.train), {.kind = TokenKind::word, .lowercase = true});
  const Tagger tagger(tokenizer.size(), 16, 3);

  TrainingTask task = example_task(tagged(tokenizer, toy.train),
                                   [&](const auto& batch) { return tagger.loss(batch); });
  task.valid_loss = [&, valid = tagged(tokenizer, toy.valid)] { return tagger.loss(valid).item(); };
  Adam adam(tagger.parameters(), {.rate = 0.01F});
  train(tagger, adam, task, {.epochs = 3, .progress = true});

  const Inference inference;
  const std::vector<Tagged> test = tagged(tokenizer, toy.test);
  const auto is_right = [&](const Tagged& sentence) {
    return argmax(tagger(pad_tokens({sentence.words}))).values() == sentence.tags;
  };
  const auto right = std::ranges::count_if(test, is_right);
  fmt::print("{} of {} unseen sentences are right\n", right, test.size());
  return right > 180 ? 0 : 1;
}
