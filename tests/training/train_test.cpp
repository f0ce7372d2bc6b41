#include "training/train.hpp"

#include <csignal>
#include <limits>

#include "autograd/gradients.hpp"
#include "nn/linear.hpp"
#include "optim/adam.hpp"
#include "optim/sgd.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// A linear regression with dropout and shuffled batches, which starts the same every time.
struct Regression {
  Random random{7};
  Tensor x = randn({5, 4, 3}, random);  // five batches of four
  Tensor y = sum(x, -1, true);
  Linear model{3, 1, {.bias = false, .weight = randn({1, 3}, random)}};
  Adam optimizer{model.parameters(), {.rate = 0.1F}};
  std::vector<int> order;
  int calls = 0;
  std::function<void()> on_call = [] {};

  TrainingResult run(const TrainingOptions& options, const Metadata& identity = {}) {
    const auto loss = [&](int batch) {
      ++calls;
      on_call();
      return mse_loss(model(dropout(select(x, 0, order[batch]), 0.1F)), select(y, 0, order[batch]));
    };
    const auto shuffle = [&](int epoch) {
      order = {0, 1, 2, 3, 4};
      Random(epoch).shuffle(order);
    };
    return train(model, optimizer,
                 {.batches = 5,
                  .loss = loss,
                  .begin_epoch = shuffle,
                  .valid_loss = [&] { return mse_loss(model(x), y).item(); },
                  .identity = identity},
                 options);
  }
  std::vector<float> weights() const { return model.weight.to_vector(); }
};

// One weight that starts at 0 and rises by the rate at every step, so it tells which were kept.
struct Counter : Module {
  Tensor weight = parameter("weight", zeros({1}));
  SGD optimizer{parameters(), {.rate = 1}};
  TrainingTask task{.batches = 1, .loss = [this](int) { return Loss{-sum(weight), 1}; }};

  TrainingResult run(const TrainingOptions& options) {
    return train(*this, optimizer, task, options);
  }
  std::function<double()> by_step(const std::vector<double>& values) const {
    return [this, values] { return values.at(std::lround(weight.item()) - 1); };
  }
};

void host_handler(int /*signal*/) {}

}  // namespace

TEST_CASE("the loop learns, and its seed decides the result") {
  Regression first, same, other;
  const TrainingResult result = first.run({.epochs = 20});
  same.run({.epochs = 20});
  other.run({.epochs = 20, .seed = 2});
  CHECK(result.steps == 100);
  REQUIRE(result.history.size() == 20);
  CHECK(result.history.back().valid_loss < result.history.front().valid_loss.value_or(0) / 10);
  CHECK(first.weights() == same.weights());
  CHECK(first.weights() != other.weights());
}

TEST_CASE("accumulated batches weigh by their counts, and clipping applies to their mean") {
  const auto after_one_step = [](float clip) {
    Counter counter;
    const std::vector<float> sums = {1, 0, 11};
    const std::vector<int> counts = {1, 0, 3};
    counter.task.batches = 3;
    counter.task.loss = [&](int i) { return Loss{-sums[i] * sum(counter.weight), counts[i]}; };
    counter.run({.accumulate = 3, .clip = clip});
    return counter.weight.item();
  };
  CHECK(after_one_step(0) == Approx(3));
  CHECK(after_one_step(4) == Approx(3));
  CHECK(after_one_step(2) == Approx(2));
}

TEST_CASE("the schedule scales the optimiser's rate, which is then put back") {
  Counter counter;
  counter.run({.steps = 6, .schedule = {100, Decay::linear}});  // warm-up is cut to 2 steps
  CHECK(counter.weight.item() == Approx(0.5 + 1 + 0.8 + 0.6 + 0.4 + 0.2));
  CHECK(counter.optimizer.rate() == 1);
}

TEST_CASE("the model ends with the mean of the best or last weights") {
  const auto kept = [](Keep keep, int average, bool scored = false) {
    Counter counter;
    counter.task.valid_loss = counter.by_step({5, 1, 4, 3, 2, 6});
    if (scored) counter.task.valid_score = counter.by_step({1, 2, 9, 3, 9, 4});
    float saved = 0;
    counter.task.save = [&] { saved = counter.weight.item(); };
    counter.run({.epochs = 6, .keep = keep, .average = average});
    CHECK(saved == counter.weight.item());
    return saved;
  };
  CHECK(kept(Keep::best, 1) == 2);
  CHECK(kept(Keep::best, 3) == Approx((2 + 5 + 4) / 3.0));
  CHECK(kept(Keep::best, 1, true) == 3);
  CHECK(kept(Keep::last, 1) == 6);
  CHECK(kept(Keep::last, 2) == 5.5F);
  CHECK(kept(Keep::last, 10) == 3.5F);
}

TEST_CASE("patience stops a run, and it stays stopped when resumed") {
  const TemporaryFolder folder;
  for (int attempt = 0; attempt < 2; ++attempt) {
    Counter counter;
    counter.task.valid_loss = counter.by_step({3, 4, 2, 2, 5, 1});
    const TrainingResult result =
        counter.run({.epochs = 6, .patience = 2, .folder = folder / "run", .resume = true});
    CHECK(result.ending == TrainingEnd::stopped_early);
    CHECK(result.steps == 5);
    CHECK(counter.weight.item() == 3);
  }
}

TEST_CASE("validation follows epochs or steps, without dropout or gradients") {
  const auto validated = [](const TrainingOptions& options) {
    Counter counter;
    counter.task.batches = 3;
    counter.task.valid_loss = [] { return grad_enabled() || training_random() != nullptr; };
    std::vector<int> steps;
    for (const Validation& line : counter.run(options).history) {
      CHECK(line.valid_loss == 0.0);
      steps.push_back(line.step);
    }
    return steps;
  };
  CHECK(validated({.steps = 7}) == std::vector{3, 6, 7});
  CHECK(validated({.epochs = 5, .validation_gap = 4}) == std::vector{6, 12, 15});
  CHECK(validated({.steps = 7, .validate_every = 5}) == std::vector{5, 7});
  CHECK(validated({.epochs = 2, .accumulate = 2}) == std::vector{2, 4});
}

TEST_CASE("a run stopped at any batch resumes to the same bits") {
  TrainingOptions options{
      .epochs = 3, .accumulate = 2, .clip = 1, .schedule = {2, Decay::cosine}, .average = 2};
  Regression unbroken;
  const TrainingResult expected = unbroken.run(options);
  options.resume = options.catch_interrupt = true;
  const auto previous = std::signal(SIGINT, host_handler);

  for (int stop = 1; stop < 15; ++stop) {
    CAPTURE(stop);
    const TemporaryFolder folder;
    options.folder = folder / "run";
    Regression before, after;
    if (stop % 2 == 0) {  // Ctrl-C
      before.on_call = [&] {
        if (before.calls == stop) std::raise(SIGINT);
      };
      CHECK(before.run(options).ending == TrainingEnd::interrupted);
    } else {  // a crash
      before.on_call = [&] {
        if (before.calls == stop) throw Error("crash");
      };
      CHECK_THROWS_WITH(before.run(options), "crash");
    }
    const TrainingResult result = after.run(options);
    CHECK(after.weights() == unbroken.weights());
    CHECK(after.calls <= 15 - (stop % 2 == 0 ? stop : (stop - 1) / 5 * 5));
    REQUIRE(result.history.size() == 3);
    for (int i = 0; i < 3; ++i) {
      CHECK(result.history[i].train_loss == expected.history[i].train_loss);
    }
    const std::string log = contents_of(folder / "run/log.jsonl");
    CHECK(std::count(log.begin(), log.end(), '\n') == 3);
  }
  CHECK(std::signal(SIGINT, previous) == host_handler);
}

TEST_CASE("another run's checkpoint is neither overwritten nor resumed") {
  const TemporaryFolder folder;
  const std::filesystem::path run = folder / "run";
  Regression first;
  first.on_call = [&] {
    CHECK_THROWS_WITH(Regression().run({.folder = run, .resume = true}),
                      mentions("still training"));
  };
  first.run({.folder = run});
  const std::string saved = contents_of(run / "checkpoint.safetensors");
  CHECK_THROWS_WITH(Regression().run({.folder = run}), mentions("already holds a run"));
  CHECK_THROWS_WITH(Regression().run({.epochs = 2, .folder = run, .resume = true}),
                    mentions("steps (was 5, now 10)"));
  CHECK_THROWS_WITH(Regression().run({.seed = 3, .folder = run, .resume = true}), mentions("seed"));
  CHECK_THROWS_WITH(Regression().run({.folder = run, .resume = true}, {{"data", "new"}}),
                    mentions("data (was unset, now new)"));
  CHECK(contents_of(run / "checkpoint.safetensors") == saved);

  save_tensors(run / "checkpoint.safetensors", {});
  CHECK_THROWS_WITH(Regression().run({.folder = run, .resume = true}),
                    mentions("not a training checkpoint"));
}

TEST_CASE("a loss or gradient that is not finite stops the run and spares the checkpoint") {
  const auto check = [](const std::function<Tensor(const Tensor&)>& bad, const std::string& why) {
    const TemporaryFolder folder;
    Counter counter;
    counter.task.loss = [&](int) {
      return Loss{sum(counter.weight.item() < 2 ? -counter.weight : bad(counter.weight)), 1};
    };
    CHECK_THROWS_WITH(counter.run({.epochs = 5, .folder = folder / "run"}), mentions(why));
    CHECK(load_tensors(folder / "run/checkpoint.safetensors").tensors.at(0).tensor.item() == 2);
  };
  check([](const Tensor& w) { return w * std::numeric_limits<float>::quiet_NaN(); },
        "the loss is NaN at step 3");
  check([](const Tensor& w) { return sqrt(w - 2); }, "the gradient is not finite at step 3");
}

TEST_CASE("a trainable tensor that no module owns is an error") {
  Counter counter;
  const Tensor stray = trainable(ones({2, 3}));
  counter.task.loss = [&](int) { return Loss{-sum(counter.weight * stray), 6}; };
  CHECK_THROWS_WITH(counter.run({}), mentions("[2, 3] that the model does not own"));
  SGD foreign({stray});
  CHECK_THROWS_WITH(train(counter, foreign, counter.task), mentions("the optimiser has a tensor"));

  stray.set_requires_grad(false);
  counter.run({});
  CHECK(counter.weight.item() == Approx(1));
}

TEST_CASE("the points of a gradient penalty need no owner") {
  Counter counter;
  counter.task.loss = [&](int) {
    const HigherOrder scope;
    const Tensor x = trainable(full({1}, 3));
    const Tensor slope = gradients(counter.weight * square(x), {x}, {.create_graph = true})[0];
    return Loss{-sum(slope), 1};  // -2 w x
  };
  counter.run({});
  CHECK(counter.weight.item() == Approx(6));
}

TEST_CASE("trainable weights that the optimiser does not hold are named") {
  const Linear model(1, 1);
  const TrainingTask task{1, [&](int) { return mse_loss(model(ones({1})), ones({1})); }};
  SGD some({model.weight}), all(model.parameters());
  CHECK(train(model, some, task).untrained == std::vector<std::string>{"bias"});
  CHECK(train(model, all, task).untrained.empty());
  model.bias.set_requires_grad(false);
  CHECK(train(model, some, task).untrained.empty());
}

TEST_CASE("a loss that ends far above its first value is reported as diverged") {
  for (const float rate : {0.1F, 3.0F}) {
    Counter counter;
    counter.optimizer.set_rate(rate);  // each step multiplies the error by 1 - 2 * rate
    counter.task.loss = [&](int) { return Loss{sum(square(counter.weight - 1)), 1}; };
    CHECK(counter.run({.steps = 8}).diverged == (rate > 1));
  }
}

TEST_CASE("train does not replace a file that is not a run's") {
  for (const char* name :
       {"log.jsonl", "report.html", "log.jsonl.partial", "checkpoint.safetensors.partial"}) {
    const TemporaryFolder folder;
    const auto mine = folder.write(name, "a file of the user's\n");
    CHECK_THROWS_WITH(Counter().run({.folder = folder / ""}), mentions(name));
    CHECK(contents_of(mine) == "a file of the user's\n");
  }
  const TemporaryFolder folder;
  Counter().run({.folder = folder / ""});
  const auto checkpoint = folder / "checkpoint.safetensors";
  std::filesystem::rename(checkpoint, checkpoint.string() + ".partial");
  CHECK(Counter().run({.folder = folder / ""}).steps == 1);
}

TEST_CASE("a loss without its count is an error, not a run that learns nothing") {
  const Linear model(1, 1);
  Adam adam(model.parameters());
  const auto loss = [&](int) { return Loss{sum(square(model(ones({1}))))}; };
  CHECK_THROWS_WITH(train(model, adam, {1, loss}), mentions("Loss{sum, count}"));
  CHECK_THROWS_WITH(loss(0).backward(), mentions("Loss{sum, count}"));
}

TEST_CASE("a callback follows each step, and may change the weights") {
  Counter counter;
  counter.task.batches = 2;
  std::vector<TrainingTask::Step> steps;
  counter.task.after_step = [&](const TrainingTask::Step& step) {
    steps.push_back(step);
    counter.weight.copy_from(counter.weight / 2);
  };
  counter.run({.steps = 3, .clip = 0.5F, .schedule = {0, Decay::linear}});
  REQUIRE(steps.size() == 3);
  CHECK(steps[2].step == 3);
  CHECK(steps[2].planned_steps == 3);
  CHECK(steps[2].epoch == 2);
  CHECK(steps[1].loss == Approx(-0.25));
  CHECK(steps[1].gradient_norm == Approx(1));
  CHECK(steps[1].rate == Approx(2.0 / 3));
}

TEST_CASE("the moving average is what a run validates, saves and ends with") {
  const TemporaryFolder folder;
  Counter counter;
  std::vector<double> validated, saved;
  counter.task.valid_score = [&] { return validated.emplace_back(counter.weight.item()); };
  counter.task.save = [&] { saved.push_back(counter.weight.item()); };
  counter.run({.epochs = 3, .folder = folder / "run", .moving_average = 0.5F});
  // The weight itself is 1, 2 and 3.
  REQUIRE(validated.size() == 3);
  CHECK(validated[1] == Approx((0.5 * 1 + 2) / 1.5));
  CHECK(validated[2] == Approx((0.25 * 1 + 0.5 * 2 + 3) / 1.75));
  CHECK(counter.weight.item() == validated[2]);
  validated.push_back(validated[2]);
  CHECK(saved == validated);
}

TEST_CASE("a run with groups and a moving average resumes to the same bits") {
  const auto grouped = [](Regression& regression, float rate) {
    regression.optimizer.add_group({regression.model.parameters(), rate, 0.1F});
  };
  TrainingOptions options{.epochs = 4,
                          .schedule = {3, Decay::cosine},
                          .average = 2,
                          .catch_interrupt = true,
                          .moving_average = 0.8F};
  Regression whole;
  grouped(whole, 0.03F);
  whole.run(options);

  for (const int stop : {2, 10, 13}) {
    CAPTURE(stop);
    const TemporaryFolder folder;
    options.folder = folder / "run";
    options.resume = true;
    Regression first, second, other;
    grouped(first, 0.03F);
    grouped(second, 0.03F);
    grouped(other, 0.04F);
    first.on_call = [&] {
      if (first.calls == stop) std::raise(SIGINT);
    };
    CHECK(first.run(options).ending == TrainingEnd::interrupted);
    CHECK_THROWS_WITH(other.run(options), mentions("parameter groups (was 0: rate 0.03,"));
    TrainingOptions without = options;
    without.moving_average = 0;
    CHECK_THROWS_WITH(second.run(without), mentions("moving average (was 0.8, now unset)"));
    second.run(options);
    CHECK(second.calls == 20 - stop);
    CHECK(second.weights() == whole.weights());
  }
}
