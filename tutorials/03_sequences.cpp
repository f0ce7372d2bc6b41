// Reading a sequence: four recurrent networks and three ways to pool, on a task with a distant
// clue.

#include <heed.hpp>

#include "tutorials/support/lesson.hpp"

using namespace heed;

constexpr int length = 80, clues = 4, vocab = 20, size = 24;

struct Sequences {
  Ids tokens;   // [B, length]
  Ids answers;  // [B]
};

// Noise, with one of the tokens 0 to 3 somewhere near the middle. Which one was it?
Sequences hidden_clues(int count) {
  Random& random = default_random();
  Sequences data{Ids::full({count, length}, 0), Ids::full({count}, 0)};
  for (int b = 0; b < count; ++b) {
    for (int t = 0; t < length; ++t) {
      data.tokens[b * length + t] = clues + random.below(vocab - clues);
    }
    data.answers[b] = random.below(clues);
    data.tokens[b * length + length / 2 - 5 + random.below(10)] = data.answers[b];
  }
  return data;
}

struct Network {
  const char* name;
  CellType cell;
  bool bidirectional = false;
};

enum class Summary { last_state, max, attention };

struct Reader : Module {
  Summary summary;
  Embedding embed;
  Recurrent recurrent;
  AttentionPooling attention;
  Linear output;

  Reader(const Network& network, Summary summary)
      : summary(summary),
        embed(child("embed", Embedding(vocab, size))),
        recurrent(child("recurrent",
                        Recurrent(network.cell, size, network.bidirectional ? size / 2 : size,
                                  {.bidirectional = network.bidirectional}))),
        attention(child("attention", AttentionPooling(size))),
        output(child("output", Linear(size, clues))) {
    if (network.cell != CellType::rnn) start_by_remembering();
  }

  // The second gate of an LSTM or GRU says how much of the old state to keep. A bias of 4 makes
  // that sigmoid(4) = 98% at first, instead of 50%.
  void start_by_remembering() {
    for (RecurrentWeights& weights : recurrent.weights) {
      const int hidden = weights.weight_hh.size(1);
      std::fill_n(weights.bias_hh.mutable_data() + hidden, hidden, 4.0F);
    }
  }

  // words [B, T, size] -> logits [B, clues]
  Tensor read(const Tensor& words) const {
    const RecurrentOutput states = recurrent(words);
    if (summary == Summary::last_state) return output(states.last());
    if (summary == Summary::max) return output(max_pool(states.outputs));
    return output(attention.pool(states.outputs).context);
  }

  Tensor operator()(const Ids& tokens) const { return read(embed(tokens)); }
};

double accuracy(const Reader& reader, const Sequences& data) {
  const NoGrad no_grad;
  return mean(to_tensor(to_tensor(argmax(reader(data.tokens))) == to_tensor(data.answers))).item();
}

void fit(const Reader& reader, int steps) {
  Adam adam(reader.parameters(), {.rate = 0.01F});
  for (int step = 0; step < steps; ++step) {
    const Sequences batch = hidden_clues(32);
    adam.zero_grad();
    cross_entropy(reader(batch.tokens), batch.answers).backward();
    clip_gradient_norm(reader.parameters(), 1);
    adam.step();
  }
}

// How much an untrained network's loss depends on each word, by that word's distance from the end.
Curve gradient_by_distance(const Network& network, const Sequences& data) {
  const Reader reader(network, Summary::last_state);
  const Tensor words = reader.embed(data.tokens);
  words.retain_grad();
  cross_entropy(reader.read(words), data.answers).sum.backward();
  const Tensor sizes = mean(mean(abs(words.grad()), 2), 0);  // [length]

  Curve curve{network.name};
  for (int distance = 0; distance < length; ++distance) {
    curve.add(distance, sizes.at({length - 1 - distance}));
  }
  return curve;
}

void tutorial(const Lesson& lesson) {
  const Network rnn{"RNN", CellType::rnn}, gru{"GRU", CellType::gru}, lstm{"LSTM", CellType::lstm};
  const Network bilstm{"BiLSTM", CellType::lstm, true};
  const Sequences unseen = hidden_clues(400);
  const int steps = lesson.epochs(300, 100, 0);

  LineChart chart{"Before training", "steps from the end", "size of the gradient", {}, true};
  std::vector<std::vector<double>> table;
  fmt::print("        gradient kept    accuracy with\n");
  fmt::print("        over 40 steps    last state  max pooling  attention\n");
  for (const Network& network : {rnn, gru, lstm, bilstm}) {
    const Curve& curve = chart.curves.emplace_back(gradient_by_distance(network, unseen));
    std::vector<double>& row = table.emplace_back(1, curve.y[40] / curve.y[0]);
    for (Summary summary : {Summary::last_state, Summary::max, Summary::attention}) {
      const Reader reader(network, summary);
      fit(reader, steps);
      row.push_back(accuracy(reader, unseen));
    }
    fmt::print("{:<7} {:<16.1e} {:<11.2f} {:<12.2f} {:.2f}\n", network.name, row[0], row[1], row[2],
               row[3]);
  }
  lesson.save("gradients.svg", to_svg(chart));

  const auto least = [&](int column, int first_row) {
    double value = table[first_row][column];
    for (int row = first_row; row < 4; ++row) value = std::min(value, table[row][column]);
    return value;
  };
  lesson.claim(table[0][0] < 1e-6 && table[0][1] < 0.5,
               "the RNN's gradient vanishes, and its last state misses the clue");
  lesson.claim(least(0, 1) > 0.01 && table[1][1] > 0.9,
               "gates keep the gradient alive, and the GRU's last state has the clue");
  lesson.claim(least(2, 0) > 0.95 && least(3, 0) > 0.95, "with pooling, every network finds it");
  lesson.learned("accuracy", accuracy(Reader(bilstm, Summary::attention), unseen), table[3][3],
                 0.4);
}

int main(int argc, char** argv) { return run_lesson(argc, argv, tutorial); }
