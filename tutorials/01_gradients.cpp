// Gradients: build an expression, draw its graph, run backward, and check the answer.

#include <cmath>
#include <heed.hpp>

#include "tutorials/support/lesson.hpp"

using namespace heed;

void tutorial(const Lesson& lesson) {
  // One neuron, which should turn x = 2 into -0.5.
  Tensor w = trainable(0.2F + 0.2F * rand({}));
  Tensor b = trainable(scalar(0.1F));
  const auto error = [&] { return square(tanh(w * 2 + b) + 0.5F); };

  const Tensor loss = error();
  loss.backward();
  fmt::print("w = {:.4f}, b = {:.4f}, loss = {:.4f}\n", w.item(), b.item(), loss.item());
  lesson.save("graph.dot", to_dot(loss, {{"w", w}, {"b", b}, {"loss", loss}}));

  // The same derivative by the chain rule, and by nudging w both ways.
  const float y = std::tanh(w.item() * 2 + b.item());
  const float by_hand = 2 * (y + 0.5F) * (1 - y * y) * 2;
  const float step = 0.01F, start = w.item();
  const auto error_at = [&](float value) {
    w.copy_from(scalar(value));
    return error().item();
  };
  const float by_nudging = (error_at(start + step) - error_at(start - step)) / (2 * step);
  w.copy_from(scalar(start));

  const float by_backward = w.grad().item();
  fmt::print("d loss / d w  by backward {:.4f}, by hand {:.4f}, by nudging {:.4f}\n", by_backward,
             by_hand, by_nudging);
  fmt::print("{}\n", check_gradients(error, {w, b}));

  // Learning is stepping against the gradient, again and again.
  Curve curve;
  for (int i = 0; i < lesson.epochs(20, 20, 20); ++i) {
    w.zero_grad();
    b.zero_grad();
    const Tensor now = error();
    now.backward();
    w.copy_from(w - 0.05F * w.grad());
    b.copy_from(b - 0.05F * b.grad());
    curve.add(i, now.item());
  }
  lesson.save("descent.svg", to_svg(LineChart{"Gradient descent", "step", "loss", {curve}}));

  lesson.claim(std::abs(by_backward - by_hand) < 1e-5 && std::abs(by_backward - by_nudging) < 2e-3,
               "the three derivatives agree");
  lesson.learned("loss", loss.item(), error().item(), -0.5);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial); }
