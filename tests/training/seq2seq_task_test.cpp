#include "training/seq2seq_task.hpp"

#include "models/translation/config.hpp"
#include "tests/support/catch.hpp"

TEST_CASE("an epoch of a seq2seq task adds up to the loss of all its pairs") {
  using namespace heed;
  const auto model = make_seq2seq({.vocab_size = 9, .embedding_size = 4, .hidden_size = 4});
  std::vector<TokenPair> pairs;
  pairs.reserve(20);
  for (int i = 0; i < 20; ++i) {
    pairs.push_back({std::vector<int>(1 + i % 3, 4 + i % 5), std::vector<int>(1 + i % 4, 8)});
  }
  const Ids sources = pad_with_end(each(pairs, &TokenPair::source));
  const Ids targets = pad_with_end(each(pairs, &TokenPair::target));

  const TrainingTask task =
      seq2seq_task(*model, pairs, pairs, {.batch_tokens = 16, .loss = {.smoothing = 0.5F}});
  task.begin_epoch(2);
  Loss total;
  for (int batch = 0; batch < task.batches; ++batch) total = total + task.loss(batch);
  CHECK(task.batches > 3);
  CHECK(total.count == 70);
  CHECK(total.item() == Approx(model->loss(sources, targets, {.smoothing = 0.5F}).item()));
  CHECK(task.valid_loss() == Approx(model->loss(sources, targets).item()));

  const Metadata identity = seq2seq_task(*model, pairs, {}).identity;
  pairs[7].target[0] = 5;
  CHECK(seq2seq_task(*model, pairs, {}).identity != identity);
  CHECK_THROWS_WITH(seq2seq_task(*model, {}, {}), mentions("no pairs"));
}
