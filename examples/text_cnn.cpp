// A convolutional text classifier (Kim, 2014), without pretrained word vectors. Each filter looks
// for one pattern of a few words, and reports its best match anywhere in the text.
//
//   text_cnn TRAIN [TEST]
//
// The files are in Latin-1, with a label, a space and a text on each line, as TREC's questions are.
// Without TEST, it holds out a tenth of TRAIN and scores that.

#include <heed.hpp>
#include <heed/ops.hpp>

using namespace heed;

struct Question {
  std::vector<int> words;
  int label;
};

struct TextCnn : Module {
  Embedding embed;
  std::vector<Conv1d> filters;  // 2, 3 and 4 words wide
  Linear output;

  TextCnn(int vocab, int size, int classes)
      : embed(child("embed", Embedding(vocab, size))),
        filters(children("filters", 3,
                         [&](int i) { return Conv1d(size, size, 2 + i, {.causal = true}); })),
        output(child("output", Linear(3 * size, classes))) {
    embed.weight.copy_from(0.1F * randn({vocab, size}));
  }

  // words [B, T] -> logits [B, classes]. A causal filter sees none of the padding after a text.
  Tensor operator()(const Ids& words) const {
    const Tensor x = transpose(dropout(embed(words), 0.3F));  // [B, size, T]
    std::vector<Tensor> matches;
    matches.reserve(filters.size());
    for (const Conv1d& filter : filters) matches.push_back(transpose(filter(x)));  // [B, T, size]
    return output(dropout(relu(max_pool(concat(matches, 2), words != pad_token)), 0.5F));
  }

  Loss loss(const std::vector<Question>& batch) const {
    return cross_entropy((*this)(pad_tokens(each(batch, &Question::words))),
                         Ids(each(batch, &Question::label)), {.smoothing = 0.1F});
  }
};

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    fmt::print(stderr, "Usage: text_cnn TRAIN [TEST]\n");
    return 2;
  }
  const auto read = [](const char* file) {
    return read_labelled_texts(file, {.encoding = "Latin-1"});
  };
  std::vector<LabelledText> texts = read(argv[1]);
  const std::vector<LabelledText> unseen =
      argc == 3 ? read(argv[2]) : take_stratified(texts, 0.1, 1);

  const std::vector<std::string> labels = labels_of(texts);
  const Tokenizer tokenizer = Tokenizer::train(each(texts, &LabelledText::text),
                                               {.kind = TokenKind::spaced, .min_count = 2});
  std::vector<Question> questions;
  questions.reserve(texts.size());
  for (const auto& [text, label] : texts) {
    const auto index = std::ranges::find(labels, label) - labels.begin();
    questions.push_back({tokenizer.encode(text), static_cast<int>(index)});
  }

  const TextCnn cnn(tokenizer.size(), 64, static_cast<int>(labels.size()));
  Adam adam(cnn.parameters(), {.rate = 0.003F});
  train(cnn, adam, example_task(questions, [&](const auto& batch) { return cnn.loss(batch); }),
        {.epochs = 10, .schedule = {.decay = Decay::linear}, .progress = true});

  const Inference inference;
  const auto right = std::ranges::count_if(unseen, [&](const LabelledText& example) {
    return labels[argmax(cnn(pad_tokens({tokenizer.encode(example.text)})))[0]] == example.label;
  });
  fmt::print("{} of {} unseen texts are right\n", right, unseen.size());
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
