#include <set>

#include "nn/linear.hpp"
#include "optim/sgd.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/support/tensors.hpp"
#include "training/example_task.hpp"

using namespace heed;

TEST_CASE("an example task visits each example once an epoch, in an order that the epoch decides") {
  std::vector<int> seen;
  const TrainingTask task = example_task(std::vector{0, 1, 2, 3, 4, 5, 6},
                                         [&](const std::vector<int>& batch) {
                                           seen.insert(seen.end(), batch.begin(), batch.end());
                                           return Loss{};
                                         },
                                         {.batch = 3});
  const auto epoch = [&](int number) {
    task.begin_epoch(number);
    for (int batch = 0; batch < task.batches; ++batch) task.loss(batch);
    return std::exchange(seen, {});
  };
  const std::vector<int> first = epoch(1);
  CHECK(first.size() == 7);
  CHECK(std::set(first.begin(), first.end()).size() == 7);
  CHECK(epoch(2) != first);
  CHECK(epoch(1) == first);
}

TEST_CASE("the report has the curves, and the samples of the final weights as text") {
  const TemporaryFolder folder;
  const Linear model(1, 1);
  SGD optimizer(model.parameters());
  const auto loss = [&] { return mse_loss(model(ones({1})), ones({1})); };
  const auto output = [&] { return fmt::format("{}", model.bias.item()); };
  train(model, optimizer,
        {.batches = 2,
         .loss = [&](int) { return loss(); },
         .valid_loss = [&] { return -loss().item(); },  // so the first weights are the best
         .samples =
             [&] {
               return std::vector<ReportSample>{{"<script>", output(), "猫"}};
             }},
        {.epochs = 3, .folder = folder / "run"});
  const std::string html = contents_of(folder / "run/report.html");
  CHECK_THAT(html, mentions("Step 6 of 6") && mentions(">validation<") && mentions("猫"));
  CHECK_THAT(html, mentions(">" + output() + "<") && !mentions("<script>"));
}
