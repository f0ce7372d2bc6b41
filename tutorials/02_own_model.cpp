// Your own model: a module, a new operation, a training loop by hand, save and load.

#include <cmath>
#include <heed.hpp>

#include "tutorials/support/lesson.hpp"

using namespace heed;

// y = x / (1 + |x|), so dy/dx = 1 / (1 + |x|)².
Tensor softsign(const Tensor& x) {
  Tensor y = elementwise(x, [](float v) { return v / (1 + std::abs(v)); });
  return record("softsign", y, {x}, [x = Saved(x)](const Tensor& dy, Gradients& dx) {
    dx[0] += dy / square(1 + abs(x));
  });
}

struct Net : Module {
  Linear first = child("first", Linear(2, 32));
  Linear second = child("second", Linear(32, 32));
  Linear output = child("output", Linear(32, 2));
  bool bends = true;

  // points [N, 2] -> a score for each class [N, 2]
  Tensor operator()(const Tensor& points) const {
    return output(bend(second(bend(first(points)))));
  }
  Tensor bend(const Tensor& x) const { return bends ? softsign(x) : x; }
};

struct Spirals {
  Tensor points;  // [N, 2]
  Ids arms;       // [N], 0 or 1
};

// Two arms that wind around each other.
Spirals spirals(int count) {
  Ids arms = Ids::full({count}, 0);
  for (int i = 0; i < count; ++i) arms[i] = i % 2;
  const Tensor radius = 0.3F + 2.7F * rand({count});
  const Tensor angle = 4 * radius + 3.1416F * to_tensor(arms);
  const Tensor points = stack_along({radius * cos(angle), radius * sin(angle)}, 1);
  return {points + 0.05F * randn({count, 2}), arms};
}

double accuracy(const Net& net, const Spirals& data) {
  const NoGrad no_grad;
  return mean(to_tensor(to_tensor(argmax(net(data.points))) == to_tensor(data.arms))).item();
}

Curve fit(const Net& net, const Spirals& data, int steps) {
  Curve curve{net.bends ? "with softsign" : "without"};
  Adam adam(net.parameters(), {.rate = 0.02F});
  for (int step = 0; step < steps; ++step) {
    adam.zero_grad();
    const Loss loss = cross_entropy(net(data.points), data.arms);
    loss.backward();
    adam.step();
    curve.add(step, loss.item());
  }
  return curve;
}

void tutorial(const Lesson& lesson) {
  const Tensor x = trainable(Tensor({-2, -0.5F, 0.3F, 4}));
  const GradientCheck check = check_gradients([&] { return softsign(x); }, {x});
  fmt::print("softsign: {}\n", check);

  const Spirals training = spirals(600), unseen = spirals(600);
  Net net, flat;
  flat.bends = false;
  fmt::print("{}\n", net);
  const double before = accuracy(net, unseen);
  const int steps = lesson.epochs(600, 400, 0);
  const LineChart chart{
      "Two spirals", "step", "loss", {fit(net, training, steps), fit(flat, training, steps)}};
  lesson.save("loss.svg", to_svg(chart));

  save_weights(net, lesson.folder / "net.safetensors");
  const Net loaded;
  load_weights(loaded, lesson.folder / "net.safetensors");

  const double after = accuracy(net, unseen);
  fmt::print("accuracy on unseen points: {:.2f} with softsign, {:.2f} without, {:.2f} reloaded\n",
             after, accuracy(flat, unseen), accuracy(loaded, unseen));
  lesson.claim(check.passed, "the new gradient is right");
  lesson.claim(after > 0.95 && accuracy(flat, unseen) < 0.7,
               "only the net that bends parts the spirals");
  lesson.claim(accuracy(loaded, unseen) == after, "the saved net is the same net");
  lesson.learned("accuracy", before, after, 0.25);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial); }
