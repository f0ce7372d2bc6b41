// Reading comprehension: coattention, attention flow and attention-over-attention.

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

using Questions = Splits<PassageQuestion>;

Questions converted(const Splits<Story>& stories, PassageQuestion (*convert)(const Story&)) {
  const auto all = [&](const std::vector<Story>& part) {
    std::vector<PassageQuestion> questions(part.size());
    std::ranges::transform(part, questions.begin(), convert);
    return questions;
  };
  return {all(stories.train), all(stories.valid), all(stories.test)};
}

Tokenizer words_of(const Questions& data) {
  std::set<std::string> texts;  // a passage may have many questions
  for (const PassageQuestion& example : data.train) {
    texts.insert({example.passage, example.question});
  }
  return Tokenizer::train({texts.begin(), texts.end()},
                          {.kind = TokenKind::word, .vocab_size = 50'000, .lowercase = true});
}

struct Outcome {
  double before = 0, after = 0, blind = 0;
};

template <class Reader>
Outcome trained(const Lesson& lesson, const std::string& name, const Reader& reader,
                const Questions& data, int epochs) {
  const double before = accuracy(reader, data.test);
  fit(lesson, reader, data, {.epochs = epochs, .rate = 0.01F});

  // Without the question there is nothing to attend with.
  std::vector<PassageQuestion> unasked = data.test;
  for (PassageQuestion& example : unasked) example.question = "?";
  const Outcome outcome{before, accuracy(reader, data.test), accuracy(reader, unasked)};
  fmt::print("{:<25} test accuracy {:5.1f}%, without the question {:.1f}%", name + ":",
             100 * outcome.after, 100 * outcome.blind);
  if constexpr (std::is_base_of_v<SpanReader, Reader>) {
    const AnswerScore score = reader.score(data.test);
    fmt::print(", exact match {:.1f}, F1 {:.1f}", score.exact_match, score.f1);
  }
  fmt::print("\n");
  const PassageQuestion& example = data.test[0];
  save_attention(
      lesson, name,
      saved_and_loaded(lesson, reader, name).predict(example.passage, example.question).attention);
  return outcome;
}

void tutorial(const Lesson& lesson) {
  const bool squad =
      !lesson.files.empty() && lesson.files[0].string().find(".json") != std::string::npos;
  Splits<Story> stories;
  if (lesson.files.empty()) {
    stories = {toy_stories({1500, 1, lesson.seed}), toy_stories({200, 1, lesson.seed + 100}),
               toy_stories({300, 1, lesson.seed + 200})};
  } else if (!squad) {
    stories = read_splits(lesson, [&](const auto& file) { return read_babi(file, lesson.text()); });
  }
  const Questions spans = squad ? read_splits(lesson, read_squad) : converted(stories, as_span);
  fmt::print("{}\n{} {}\n\n", spans.test[0].passage, spans.test[0].question,
             spans.test[0].answers[0]);

  const int size = lesson.files.empty() ? 16 : 32, epochs = lesson.epochs(12, 12, squad ? 8 : 40);
  const float dropout = lesson.files.empty() ? 0 : 0.2F;
  std::vector<Outcome> outcomes;
  if (!lesson.brief || squad) {
    const CoattentionReader coattention({size, size, dropout}, words_of(spans));
    outcomes.push_back(trained(lesson, "coattention", coattention, spans, epochs));
    const FlowReader flow({size, size, dropout}, words_of(spans));
    outcomes.push_back(trained(lesson, "attention-flow", flow, spans, epochs));
  }
  if (!squad) {  // whose answers have several words
    const Questions blanks = converted(stories, as_cloze);
    const ClozeReader cloze({size, size, dropout}, words_of(blanks));
    outcomes.push_back(trained(lesson, "attention-over-attention", cloze, blanks, epochs));
  }

  const auto reads = [](const Outcome& outcome) {
    return outcome.after > 0.95 && outcome.blind < 0.5;
  };
  lesson.claim(std::ranges::all_of(outcomes, reads),
               "all three find the answer, by matching the question to the passage");
  lesson.learned("accuracy", outcomes.back().before, outcomes.back().after, 0.5);
}

int main(int argc, char** argv) {
  return run_lesson(argc, argv, tutorial,
                    {"Your own questions: a bAbI task, or SQuAD's format in a .json file"});
}
