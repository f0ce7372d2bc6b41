#pragma once

#include "datasets/readers/labelled.hpp"
#include "models/prediction.hpp"
#include "optim/adam.hpp"
#include "training/supervised.hpp"
#include "tutorials/support/lesson.hpp"

// What the tutorials on the zoo's models share.

template <class Example>
struct Splits {
  std::vector<Example> train = {}, valid = {}, test = {};
};

// `count` examples from make() to train on, and others to validate and test on.
template <class Make>
auto generated(int count, Make make) {
  Splits<decltype(make())> data;
  for (int i = 0; i < count; ++i) data.train.push_back(make());
  for (int i = 0; i < 200; ++i) data.valid.push_back(make());
  for (int i = 0; i < 500; ++i) data.test.push_back(make());
  return data;
}

// The reader's files, each given to read(). Without --test or --valid, a tenth is held out for it,
// whatever the seed: a tenth of each label, or else the last.
template <class Read>
auto read_splits(const Lesson& lesson, Read read) {
  using Examples = decltype(read(lesson.files[0]));
  Splits<typename Examples::value_type> data{read(only_file(lesson.files))};
  const auto read_or_hold_out = [&](const Lesson::Paths& files) {
    if (!files.empty()) return read(only_file(files));
    Examples held;
    if constexpr (requires { data.train[0].label; }) {
      held = heed::take_stratified(data.train, 0.1, 1);
    } else {
      held.assign(data.train.end() - std::ssize(data.train) / 10, data.train.end());
      data.train.resize(data.train.size() - held.size());
    }
    if (held.empty()) throw heed::Error("there are too few examples to hold a tenth out");
    return held;
  };
  data.test = read_or_hold_out(lesson.test);
  data.valid = read_or_hold_out(lesson.valid);
  fmt::print("{} examples to train on, {} to validate, {} to test\n", data.train.size(),
             data.valid.size(), data.test.size());
  return data;
}

struct Fitting {
  int epochs = 1;
  float rate = 0.003F;
  int batch = 32;
  float weight_decay = 0;
};

// Trains with the common loop, and keeps the weights that were best on the validation examples.
template <class Model, class Example>
heed::TrainingResult fit(const Lesson& lesson, const Model& model, const Splits<Example>& data,
                         const Fitting& how) {
  heed::AdamW optimizer(model.parameters(), {.rate = how.rate, .weight_decay = how.weight_decay});
  return heed::train(model, optimizer,
                     heed::supervised_task(model, data.train, data.valid, {how.batch, lesson.seed}),
                     {.epochs = how.epochs,
                      .clip = 1,
                      .schedule = {.warmup = 20, .decay = heed::Decay::linear},
                      .seed = lesson.seed,
                      .progress = !lesson.files.empty()});
}

// The model as another program would get it: through a folder.
template <class Model>
Model saved_and_loaded(const Lesson& lesson, const Model& model,
                       const std::string& name = "model") {
  model.save(lesson.folder / name);
  return Model::load(lesson.folder / name);
}

// NAME.html has every layer, and NAME.svg the last.
inline void save_attention(const Lesson& lesson, const std::string& name,
                           const heed::AttentionExample& example) {
  lesson.save(name + ".html", heed::to_html({example}));
  if (!example.layers.empty()) {
    lesson.save(name + ".svg", heed::to_svg(example.layers.back().heads, {.columns = 4}));
  }
}

inline std::string any_of(const std::vector<std::string>& words) {
  return words[heed::default_random().below(static_cast<int>(words.size()))];
}

// A made-up word that can be pronounced.
inline std::string made_up_word(int syllables) {
  std::string word;
  for (int i = 0; i < syllables; ++i) {
    word += "bdfglmnprstv"[heed::default_random().below(12)];
    word += "aeiou"[heed::default_random().below(5)];
  }
  return word;
}
