// The activation memory and the time of a 12-layer Transformer's training step, with and without
// recompute() around each layer:
//
//   heed_bench_recompute [THREADS [STEPS]]
//
// Each way runs in a process of its own, so that neither inherits the other's memory. Activation
// memory is how far a step raises the peak resident memory above that of a step on one token, which
// already has the weights, their packed copies, the gradients and the optimiser's state.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <exception>
#include <heed/derivatives.hpp>
#include <string>
#include <vector>

using namespace heed;

namespace {

constexpr int layer_count = 12, size = 256, heads = 4, vocab = 4000, batch = 8, length = 256;

struct Decoder : Module {
  Embedding embed = child("embed", Embedding(vocab, size));
  std::vector<TransformerEncoderLayer> layers = children("layers", layer_count, [] {
    return TransformerEncoderLayer(
        size, heads, 4 * size, {.dropout = 0.1F, .pre_norm = true, .activation = Activation::gelu});
  });
  LayerNorm norm = child("norm", LayerNorm(size));
  Linear output = child("output", Linear(size, vocab));

  Loss loss(const Ids& tokens, const Ids& targets, bool recomputed) const {
    const int time = tokens.size(1);
    const Mask visible = causal_mask(time, time);
    Tensor x = embed(tokens) + sinusoidal_positions(time, size);
    for (const auto& layer : layers) {
      x = recomputed ? recompute(layer, x, visible) : layer(x, visible);
    }
    return cross_entropy(output, norm(x), targets);
  }
};

struct Measurement {
  double megabytes = 0;
  double seconds = 0, cpu_seconds = 0;  // of the fastest step
  double loss = 0;                      // of the last
};

rusage resources_used() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage;
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Measurement measure(bool recomputed, int steps) {
  const Decoder model;
  AdamW optimizer(model.parameters());
  const Training training(1);
  const auto step = [&](int rows, int time) {
    Ids tokens = Ids::full({rows, time + 1}, 0);
    for (int i = 0; i < tokens.numel(); ++i) tokens[i] = default_random().below(vocab);
    const Loss loss =
        model.loss(narrow(tokens, 1, 0, time), narrow(tokens, 1, 1, time), recomputed);
    loss.backward();
    optimizer.step();
    optimizer.zero_grad();
    return loss.item();
  };

  for (int i = 0; i < 2; ++i) step(1, 1);
  const auto kilobytes_before = resources_used().ru_maxrss;
  step(batch, length);  // to warm up
  Measurement best{.seconds = INFINITY, .cpu_seconds = INFINITY};
  for (int i = 0; i < steps; ++i) {
    const double start = wall_seconds(), cpu_start = cpu_seconds();
    best.loss = step(batch, length);
    best.seconds = std::min(best.seconds, wall_seconds() - start);
    best.cpu_seconds = std::min(best.cpu_seconds, cpu_seconds() - cpu_start);
  }
  best.megabytes = static_cast<double>(resources_used().ru_maxrss - kilobytes_before) / 1024;
  return best;
}

Measurement measure_in_child(bool recomputed, int steps) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Error("cannot make a pipe");
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process");
  Measurement result;
  constexpr ssize_t bytes = sizeof result;
  if (child == 0) {
    result = measure(recomputed, steps);
    _exit(write(ends[1], &result, bytes) == bytes ? 0 : 1);
  }
  close(ends[1]);
  const bool received = read(ends[0], &result, bytes) == bytes;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (!received) throw Error("the measuring process failed");
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  const int steps = argc > 2 ? std::stoi(argv[2]) : 5;
  if (argc > 3 || steps < 1) throw Error("usage: heed_bench_recompute [THREADS [STEPS]]");
  set_thread_count(argc > 1 ? std::stoi(argv[1]) : 0);
  const Measurement plain = measure_in_child(false, steps), saving = measure_in_child(true, steps);

  fmt::print("{} layers of size {}, {} sequences of {} tokens, threads: {}\n", layer_count, size,
             batch, length, thread_count());
  fmt::print("{:<10}{:>17}{:>10}{:>14}{:>10}\n", "", "activations, MB", "step, s", "CPU time, s",
             "loss");
  const auto print_row = [](const char* name, const Measurement& m) {
    fmt::print("{:<10}{:>17.1f}{:>10.3f}{:>14.3f}{:>10.4f}\n", name, m.megabytes, m.seconds,
               m.cpu_seconds, m.loss);
  };
  print_row("plain", plain);
  print_row("recompute", saving);
  fmt::print("{:<10}{:>17.2f}{:>10.2f}{:>14.2f}\n", "ratio", saving.megabytes / plain.megabytes,
             saving.seconds / plain.seconds, saving.cpu_seconds / plain.cpu_seconds);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
