// The end-to-end memory network: attention in several hops, each led by what the last one found.

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

Tokenizer words_of(const std::vector<Story>& stories) {
  std::set<std::string> texts;
  for (const Story& story : stories) {
    texts.insert(story.sentences.begin(), story.sentences.end());
    texts.insert({story.question, story.answer});
  }
  return Tokenizer::train({texts.begin(), texts.end()},
                          {.kind = TokenKind::word, .lowercase = true});
}

// First without attention's softmax, whose early choices are hard to undo, and then with it.
void train_in_two_stages(const MemoryNetwork& model, const Splits<Story>& data, int epochs,
                         std::uint64_t seed) {
  std::vector<MemoryNetwork::Encoded> stories;
  for (const Story& story : data.train) stories.push_back(model.encode(story));
  for (const bool linear : {true, false}) {
    const auto loss = [&](const auto& batch) { return model.loss(batch, linear); };
    SGD optimizer(model.parameters(), {.rate = linear ? 0.16F : 0.32F});
    train(model, optimizer, example_task(stories, loss, {.seed = seed}),
          {.epochs = linear ? std::max(epochs / 4, 1) : epochs,
           .clip = 2,
           .schedule = {.decay = linear ? Decay::constant : Decay::linear},
           .seed = seed,
           .validation_gap = 1'000'000});
  }
}

// Runs end very differently, so several are made and the validation questions choose.
MemoryNetwork best_of_restarts(const Lesson& lesson, const MemoryNetworkConfig& config,
                               const Splits<Story>& data) {
  const int restarts = lesson.brief ? 1 : lesson.files.empty() ? 3 : 10;
  const Tokenizer words = words_of(data.train);
  MemoryNetwork best(config, words);
  double best_accuracy = -1;
  for (int restart = 0; restart < restarts && best_accuracy < 1; ++restart) {
    MemoryNetwork model(config, words);
    train_in_two_stages(model, data, lesson.epochs(32, 32, 80), default_random().bits());
    const double valid = accuracy(model, data.valid);
    if (!lesson.files.empty()) {
      fmt::print(stderr, "restart {}: validation accuracy {:.2f}\n", restart + 1, valid);
    }
    if (valid <= best_accuracy) continue;
    best_accuracy = valid;
    best = std::move(model);
  }
  return best;
}

void tutorial(const Lesson& lesson) {
  const Splits<Story> data =
      lesson.files.empty()
          ? Splits<Story>{toy_stories({2000, 2, lesson.seed}),
                          toy_stories({200, 2, lesson.seed + 100}),
                          toy_stories({500, 2, lesson.seed + 200})}
          : read_splits(lesson, [&](const auto& file) { return read_babi(file, lesson.text()); });

  const double before = accuracy(MemoryNetwork({}, words_of(data.train)), data.test);
  const MemoryNetwork model = saved_and_loaded(lesson, best_of_restarts(lesson, {.hops = 3}, data));
  const double three = accuracy(model, data.test);
  const Story& story = data.test[0];
  const Prediction prediction = model.predict(story.sentences, story.question);
  fmt::print("{} {}\n", story.question, prediction.answer);
  save_attention(lesson, "attention", prediction.attention);
  fmt::print("three hops: test error {:.1f}%\n", 100 * (1 - three));

  if (lesson.files.empty() && !lesson.brief) {
    const double one = accuracy(best_of_restarts(lesson, {.hops = 1}, data), data.test);
    fmt::print("one hop:    test error {:.1f}%\n", 100 * (1 - one));
    lesson.claim(three > 0.9 && one < 0.5,
                 "an answer that rests on two facts needs more than one hop");
  }
  lesson.learned("accuracy", before, three, 0.15);
}

int main(int argc, char** argv) {
  return run_lesson(argc, argv, tutorial, {"Your own stories, in bAbI's format"});
}
