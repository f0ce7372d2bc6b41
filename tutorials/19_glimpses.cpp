// Glimpses: a network that sees sharply only where it looks, and learns where that should be.

#include <heed.hpp>

#include "tutorials/support/supervised.hpp"

using namespace heed;

constexpr int side = 24;

// One of four shapes, anywhere on the page. Each has five dots, so from afar they look alike.
LabelledImage lost_shape() {
  const std::vector<std::pair<std::string, std::string>> shapes = {
      {"plus", ".#.###.#."}, {"cross", "#.#.#.#.#"}, {"tee", "###.#..#."}, {"corner", "#..#..###"}};
  const auto& [label, dots] = shapes[default_random().below(4)];
  const int left = default_random().below(side - 2), top = default_random().below(side - 2);
  Tensor pixels = zeros({side, side});
  for (int i = 0; i < 9; ++i) {
    pixels.mutable_data()[(top + i / 3) * side + left + i % 3] = dots[i] == '#' ? 1 : 0;
  }
  return {pixels, label};
}

void tutorial(const Lesson& lesson) {
  const auto data = generated(6000, lost_shape);
  GlimpseClassifierConfig config{.labels = labels_of(data.train),
                                 .retina = {.patch = 8, .scales = 2, .zoom = 3},
                                 .deviation = 0.3F};
  const Fitting how{.epochs = lesson.epochs(100, 50, 0), .rate = 0.002F, .batch = 64};

  const GlimpseClassifier model(config);
  const double before = accuracy(model, data.test);
  fit(lesson, model, data, how);
  const double learned = accuracy(model, data.test);
  fmt::print("learned glimpses: test accuracy {:.1f}%\n", 100 * learned);

  const GlimpseClassifier loaded = saved_and_loaded(lesson, model);
  std::vector<GlimpsePath> paths(4);
  for (int i = 0; i < 4; ++i) paths[i] = loaded.path(data.test[i].pixels);
  lesson.save("paths.svg", to_svg(paths));
  lesson.save("attention.html", to_html({loaded.predict(data.test[0].pixels).attention}));

  if (!lesson.brief) {
    config.wander = true;
    const GlimpseClassifier wanderer(config);
    fit(lesson, wanderer, data, how);
    fmt::print("random glimpses:  test accuracy {:.1f}%\n", 100 * accuracy(wanderer, data.test));
    lesson.claim(learned > accuracy(wanderer, data.test) + 0.15,
                 "learned glimpses beat random ones");
  }
  lesson.learned("accuracy", before, learned, 0.2);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial); }
