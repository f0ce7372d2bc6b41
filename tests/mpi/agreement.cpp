// Run by check_processes.py, alone and under mpirun. It trains a model of a user's own, and the
// first process saves its first gradients and its weights after 20 steps of SGD.

#include <cstdlib>
#include <heed.hpp>

#ifdef HEED_MPI
#include <mpi.h>
#endif

using namespace heed;

namespace {

struct Tagger : Module {
  Embedding embed = child("embed", Embedding(10, 8));
  GRU gru = child("gru", GRU(8, 8));
  Linear output = child("output", Linear(8, 10));
  Tensor rare = parameter("rare", ones({10}));  // only some shares reach it

  Loss loss(const std::vector<std::vector<int>>& batch) const {
    const Ids words = pad_tokens(batch);
    const Loss tags =
        cross_entropy(output, gru(embed(words), words != 0).outputs, words, {.ignore = 0});
    const auto longest = std::ranges::count(batch, 7U, &std::vector<int>::size);
    return longest == 0
               ? tags
               : Loss{tags.sum + static_cast<float>(longest) * sum(square(rare)), tags.count};
  }
};

// Keeps the mean gradients of the first step, as the update sees them.
struct Watcher : SGD {
  using SGD::SGD;
  void update(Tensor& weight, const Tensor& gradient, float scale,
              History& history) const override {
    if (history.steps == 1) {
      first.push_back({fmt::format("gradient {}", first.size()), gradient * scale});
    }
    SGD::update(weight, gradient, scale, history);
  }
  mutable std::vector<NamedTensor> first;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw Error("usage: agreement FILE shared|whole|fail|leave|host");
  const std::string mode = argv[2];
#ifdef HEED_MPI
  // A host that starts MPI itself is joined even if no launcher's variable gives it away.
  if (mode == "host") {
    MPI_Init(nullptr, nullptr);
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_RANK", "PMIX_RANK"}) {
      unsetenv(name);
    }
  }
#else
  if (mode == "host") throw Error("agreement was built without HEED_MPI");
#endif
  // Sixteen sentences of uneven lengths, so the last batch of five has only one.
  Random random(1);
  std::vector<std::vector<int>> sentences(16);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    for (std::size_t t = 0; t <= i % 7; ++t) sentences[i].push_back(1 + random.below(9));
  }
  manual_seed(is_first_process() ? 1 : 2);  // the first process's weights must prevail
  const Tagger model;
  Watcher optimizer(model.parameters(), {.rate = 0.2F, .momentum = 0.5F});

  int calls = 0;
  TrainingTask task = example_task(sentences,
                                   [&](const auto& batch) {
                                     if (mode == "fail" && !is_first_process() && ++calls == 3) {
                                       throw Error("one process failed");
                                     }
                                     return model.loss(batch);
                                   },
                                   {.batch = 5});
  if (mode == "whole") task.loss = [&](int) { return model.loss(sentences); };
  if (mode == "leave" && !is_first_process()) return 0;
  train(model, optimizer, task, {.steps = 20, .clip = 1});

  for (const NamedTensor& weight : model.named_parameters()) optimizer.first.push_back(weight);
  if (is_first_process()) {
    save_tensors(argv[1], optimizer.first);
    fmt::print("{} processes\n", process_count());
  }
#ifdef HEED_MPI
  if (mode == "host") MPI_Finalize();
#endif
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
