// Hard attention: reading one position only, and learning where by REINFORCE.

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

// With three positions, the expected reward can be written out, and differentiated exactly.
void check_the_estimate(const Lesson& lesson) {
  const Tensor scores = trainable(Tensor({0.5F, -0.3F, 0.1F})), rewards({4, 6, 5});
  (-sum(softmax(scores) * rewards)).backward();
  const Tensor exact = scores.grad().clone();
  fmt::print("exact gradient:          {}\n", exact);

  const Training sampling(lesson.seed);
  const auto estimate = [&](int draws, float baseline) {
    scores.zero_grad();
    const HardChoice choice =
        hard_attention(expand(scores, {draws, 3}), expand(unsqueeze(rewards, 1), {draws, 3, 1}));
    reinforce(choice.log_probability, squeeze(choice.context, 1), scalar(baseline)).backward();
    return scores.grad() / static_cast<float>(draws);
  };
  const Tensor many = estimate(200'000, 5);
  fmt::print("mean of 200,000 draws:   {}\n", many);
  const auto typical_error = [&](float baseline) {
    double total = 0;
    for (int trial = 0; trial < 200; ++trial) {
      total += mean(abs(estimate(10, baseline) - exact)).item();
    }
    return total / 200;
  };
  const double without = typical_error(0), with = typical_error(5);
  fmt::print("typical error, 10 draws: {:.2f} with no baseline, {:.2f} with one\n", without, with);
  lesson.claim(max(abs(many - exact)).item() < 0.01, "the estimate agrees with the exact gradient");
  lesson.claim(with < without / 3, "a baseline makes it far less noisy");
}

// Twenty words, of which one names a colour, a number or an animal. Which kind is it?
LabelledText needle() {
  const std::vector<std::pair<std::string, std::vector<std::string>>> kinds = {
      {"colour", {"red", "green", "blue"}},
      {"number", {"one", "two", "six"}},
      {"animal", {"fox", "owl", "hen"}}};
  const auto& [label, words] = kinds[default_random().below(3)];
  const int place = default_random().below(20);
  std::string text;
  for (int i = 0; i < 20; ++i) text += (i == place ? any_of(words) : made_up_word(1)) + ' ';
  return {text, label};
}

void tutorial(const Lesson& lesson) {
  check_the_estimate(lesson);
  const auto data =
      lesson.files.empty() ? generated(1000, needle) : read_splits(lesson, [&](const auto& file) {
        return read_labelled_texts(file, lesson.format);
      });
  const std::vector<std::string> texts = each(data.train, &LabelledText::text);
  const Tokenizer tokenizer = Tokenizer::train(
      texts, {.kind = TokenKind::word, .vocab_size = 50'000, .min_count = 2, .lowercase = true});

  LineChart chart{"Learning where to look", "epoch", "training loss"};
  std::vector<AttentionMap> maps;
  double before = 0;
  const auto trained = [&](const std::string& name, bool hard, bool learns_where) {
    const KeywordClassifier model({.labels = labels_of(data.train), .hard = hard}, tokenizer);
    for (const auto& [part, weight] : model.named_parameters()) {
      if (part == "keys.weight" || part == "score.weight") weight.set_requires_grad(learns_where);
    }
    before = accuracy(model, data.test);
    Curve& curve = chart.curves.emplace_back(Curve{name});
    for (const Validation& v :
         fit(lesson, model, data, {.epochs = lesson.epochs(20, 20, 10), .rate = 0.01F}).history) {
      curve.add(v.epoch, v.train_loss);
    }
    maps.push_back(saved_and_loaded(lesson, model, name)
                       .predict(data.test[0].text)
                       .attention.layers[0]
                       .heads[0]);
    maps.back().title = name;
    fmt::print("{:<14} test accuracy {:.1f}%\n", name + ":", 100 * accuracy(model, data.test));
    return accuracy(model, data.test);
  };
  const double soft = trained("soft", false, true);
  const double aimless = trained("hard-untaught", true, false);
  const double hard = trained("hard", true, true);
  lesson.save("loss.svg", to_svg(chart));
  lesson.save("attention.svg", to_svg(maps));

  lesson.claim(soft > 0.95 && hard > 0.95 && aimless < 0.6,
               "hard attention matches soft, if it learns where to look");
  lesson.claim(chart.curves[0].y[1] < chart.curves[2].y[1], "soft attention learns sooner");
  lesson.learned("accuracy", before, hard, 0.4);
}

int main(int argc, char** argv) {
  return run_lesson(
      argc, argv, tutorial,
      {"Your own texts: a label, a space and a text on each line, or a table of the two"});
}
