#include "bench/workloads/workloads.hpp"

#include <heed.hpp>
#include <heed/ops.hpp>

using namespace heed;

namespace {

using Step = std::function<void()>;

Ids random_ids(const Shape& shape, int least, int bound) {
  Ids ids = Ids::full(shape, 0);
  for (int i = 0; i < ids.numel(); ++i) ids[i] = least + default_random().below(bound - least);
  return ids;
}

// Ordinary tokens only, so that there is no padding to skip.
Ids random_tokens(int rows, int length, int vocab) {
  return random_ids({rows, length}, end_token + 1, vocab);
}

// Forward, loss, backward, clipping and Adam.
Step training_step(const Module& model, const std::function<Loss()>& loss) {
  const auto adam = std::make_shared<Adam>(model.parameters(), AdamOptions{.rate = 1e-4F});
  return [adam, loss, step = 0]() mutable {
    const Training training(step++);
    adam->zero_grad();
    loss().backward();
    const double norm = gradient_norm(adam->parameters());
    adam->step(norm > 1 ? static_cast<float>(1 / norm) : 1);
  };
}

// A bidirectional encoder, additive attention, and a decoder fed [context, previous token].
struct AttentionRnn : Module {
  Embedding source_embedding, target_embedding;
  Recurrent encoder;
  Linear bridge;
  AdditiveAttention attention;
  RecurrentCell decoder;
  Linear output;

  AttentionRnn(CellType cell, int vocab, int size)
      : source_embedding(child("source_embedding", Embedding(vocab, size))),
        target_embedding(child("target_embedding", Embedding(vocab, size))),
        encoder(child("encoder", Recurrent(cell, size, size, {.bidirectional = true}))),
        bridge(child("bridge", Linear(2 * size, size))),
        attention(child("attention", AdditiveAttention(size, 2 * size, size))),
        decoder(child("decoder", RecurrentCell(cell, 3 * size, size))),
        output(child("output", Linear(size, vocab))) {}

  Loss loss(const Ids& source, const Ids& target, const Ids& labels) const {
    Tensor encoded = encoder(source_embedding(source)).outputs;
    const Memory memory = attention.prepare(encoded);
    RecurrentState state{tanh(bridge(mean(encoded, 1)))};
    std::vector<Tensor> states;
    for (const Tensor& token : unbind(target_embedding(target), 1)) {
      state = decoder(concat({attention(state.hidden, memory).context, token}, 1), state);
      states.push_back(state.hidden);
    }
    return cross_entropy(output, stack_along(states, 1), labels);
  }
};

Step train_attention_rnn(CellType cell, int vocab, int size, int batch, int length) {
  const auto model = std::make_shared<AttentionRnn>(cell, vocab, size);
  const auto tokens = [&] { return random_tokens(batch, length, vocab); };
  return training_step(*model, [model, source = tokens(), target = tokens(), labels = tokens()] {
    return model->loss(source, target, labels);
  });
}

// Two BiLSTM layers, max pooling over time, and a linear head.
struct Classifier : Module {
  Embedding embedding = child("embedding", Embedding(8000, 128));
  BiLSTM lstm = child("lstm", BiLSTM(128, 128, {.layers = 2}));
  Linear output = child("output", Linear(256, 6));

  Tensor operator()(const Ids& tokens) const {
    return output(max(lstm(embedding(tokens)).outputs, 1));
  }
};

Step train_classifier() {
  const auto model = std::make_shared<Classifier>();
  return training_step(
      *model, [model, tokens = random_tokens(32, 40, 8000), labels = random_ids({32}, 0, 6)] {
        return cross_entropy((*model)(tokens), labels);
      });
}

// Three blocks of 3 x 3 convolution, ReLU and 2 x 2 max pooling, and a linear head.
struct Cnn : Module {
  std::vector<Conv2d> blocks = children("blocks", 3, [](int i) {
    constexpr int channels[] = {3, 32, 64, 128};
    return Conv2d(channels[i], channels[i + 1], 3, {.padding = 1});
  });
  Linear output = child("output", Linear(128 * 4 * 4, 10));

  Tensor operator()(Tensor x) const {
    for (const Conv2d& block : blocks) x = max_pool2d(relu(block(x)), 2);
    return output(flatten(x, 1));
  }
};

Step train_cnn() {
  const auto model = std::make_shared<Cnn>();
  return training_step(*model,
                       [model, images = randn({64, 3, 32, 32}), labels = random_ids({64}, 0, 10)] {
                         return cross_entropy((*model)(images), labels);
                       });
}

std::shared_ptr<Seq2Seq> small_transformer() {
  return make_seq2seq({.architecture = Architecture::transformer,
                       .vocab_size = 10000,
                       .embedding_size = 128,
                       .encoder_layers = 4,
                       .decoder_layers = 4,
                       .dropout = 0.3F,
                       .heads = 4,
                       .feed_forward_size = 256,
                       .pre_norm = false});
}

Step train_transformer() {
  const auto model = small_transformer();
  const auto tokens = [] { return random_tokens(128, 16, 10000); };
  return training_step(*model, [model, source = tokens(), target = tokens()] {
    return model->loss(source, target, {.smoothing = 0.1F});
  });
}

// Beam search for exactly 16 steps.
Step decode(int sentences) {
  return [model = small_transformer(), source = random_tokens(sentences, 16, 10000)] {
    beam_search(*model, source, {.beam = 5}, {.min_length = 16, .max_length = 16});
  };
}

// So little arithmetic that only the engine's own cost shows.
Step small_ops() {
  return [x = trainable(rand({8})), w = trainable(rand({8})), b = trainable(rand({8}))] {
    Tensor y = x;
    for (int i = 0; i < 1000; ++i) y = tanh(y * w + b);
    sum(y).backward();
  };
}

Step large_product() {
  return [a = rand({2048, 2048}), b = rand({2048, 2048})] { matmul(a, b); };
}

}  // namespace

std::vector<Workload> workloads() {
  return {
      {"train-gru-small", [] { return train_attention_rnn(CellType::gru, 3000, 64, 32, 10); }},
      {"train-lstm-attention",
       [] { return train_attention_rnn(CellType::lstm, 8000, 256, 64, 16); }},
      {"train-transformer", train_transformer},
      {"train-bilstm-classifier", train_classifier},
      {"train-cnn", train_cnn},
      {"decode-one", [] { return decode(1); }},
      {"decode-batch", [] { return decode(32); }},
      {"small-ops", small_ops},
      {"matmul", large_product, false},  // the rate that the others are measured against
  };
}
