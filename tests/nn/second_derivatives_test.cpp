// Second derivatives of layers and losses, against PyTorch's (see
// tests/fixtures/make_second_derivatives.py) and against finite differences.

#include "tests/support/second_derivatives.hpp"

#include <heed/attention.hpp>
#include <heed/derivatives.hpp>
#include <heed/ops.hpp>

#include "tests/support/fixture.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

struct TwoHiddenLayers : Module {
  Linear first = child("0", Linear(3, 5)), second = child("2", Linear(5, 4)),
         third = child("4", Linear(4, 2));
  Tensor operator()(const Tensor& x) const { return third(gelu(second(tanh(first(x))))); }
};

void check_hessian_against_pytorch(const std::string& name, const Module& module,
                                   const std::function<Tensor(const Tensor&)>& forward) {
  const Fixture fixture("second_derivatives.safetensors", name);
  fixture.load(module);
  const Tensor x = trainable(fixture["x"]);
  std::vector<NamedTensor> sources = module.named_parameters();
  sources.push_back({"x", x});
  const std::vector<Tensor> all = along_with(module.parameters(), {x});

  const HigherOrder scope;
  const Tensor y = joined({forward(x)});
  const std::vector<Tensor> g =
      gradients(sum(cos(arange(y.numel())) * y + square(y) / 2), all, {.create_graph = true});
  Tensor along = scalar(0);
  for (std::size_t i = 0; i < all.size(); ++i) {
    along = along + sum(g[i] * fixture["direction/" + sources[i].name]);
  }
  const std::vector<Tensor> product = gradients(along, all, {.keep_graph = true});
  sum(square(g.back())).backward();
  for (std::size_t i = 0; i < all.size(); ++i) {
    CAPTURE(name, sources[i].name);
    CHECK(agree(product[i], fixture["product/" + sources[i].name], 1e-4F));
    CHECK(agree(all[i].grad(), fixture["penalty/" + sources[i].name], 1e-4F));
  }
}

struct LayerRow {
  const char* text;
  std::function<Tensor()> function;
  std::vector<Tensor> inputs;
};

#define LAYER(module, expression, ...)                                                          \
  LayerRow {                                                                                    \
#expression, [&] { return (expression); }, along_with((module).parameters(), {__VA_ARGS__}) \
  }

void check_layers_twice(const std::vector<LayerRow>& table) {
  for (const LayerRow& row : table) {
    INFO(row.text);
    const auto with_dropout = [&] {
      const Training training(1);
      return row.function();
    };
    CHECK(check_second_derivatives(with_dropout, row.inputs));
  }
}

Tensor all_of(const Attended& a) { return joined({a.context, a.weights}); }
Tensor all_of(const RecurrentState& s) { return joined({s.hidden, s.cell}); }
Tensor all_of(const RecurrentOutput& r) { return joined({r.outputs, all_of(r.state)}); }
Tensor all_of(const HardChoice& c) { return joined({c.context, c.log_probability}); }

}  // namespace

TEST_CASE("Hessian-vector products and gradient penalties equal PyTorch's") {
  const Mask visible = length_mask({2, 4, 1}, 4);
  const TwoHiddenLayers mlp;
  check_hessian_against_pytorch("mlp", mlp, [&](const Tensor& x) { return mlp(x); });
  const LSTM lstm(2, 3, {.layers = 2, .bidirectional = true});
  check_hessian_against_pytorch("lstm", lstm,
                                [&](const Tensor& x) { return all_of(lstm(x, visible)); });
  const TransformerEncoderLayer layer(6, 2, 7, {.activation = Activation::gelu});
  check_hessian_against_pytorch("transformer", layer, [&](const Tensor& x) {
    return where(unsqueeze(visible, 2), layer(x, visible), 0);
  });
}

TEST_CASE("second derivatives of the common layers") {
  manual_seed(1);
  const Tensor x = variable({2, 3, 4}), q = variable({2, 2, 4}), row = variable({2, 4});
  const Mask visible = length_mask({3, 2}, 3);
  const Ids ids({{1, 1, 2}, {0, 2, 0}});
  const Module none;
  const Linear dense(4, 2);
  const Embedding embed(3, 2);
  const LayerNorm layer_norm(4);
  const RMSNorm rms_norm(4);
  const Dropout drop(0.3F);
  const RNNCell rnn_cell(4, 4);
  const LSTMCell lstm_cell(4, 4);
  const GRUCell gru_cell(4, 4);
  const RNN rnn(4, 2);
  const BiLSTM lstm(4, 2);
  const GRU gru(4, 2, {.layers = 2, .dropout = 0.3F});
  const AdditiveAttention additive(4, 4, 3);
  const DotAttention dot;
  const GeneralAttention general(4, 4);
  const ScaledDotAttention scaled;
  const MultiHeadAttention multi_head(4, 2, {.dropout = 0.2F});
  const AttentionPooling pooling(4);
  const TransformerEncoderLayer encoder(4, 2, 5, {.dropout = 0.1F});
  const TransformerDecoderLayer decoder(4, 2, 5,
                                        {.pre_norm = true, .activation = Activation::gelu});
  const GroupedQueryAttention grouped(
      4, 2, {.key_value_heads = 1, .head_size = 4, .query_key_norm = true});
  const SwiGLU swiglu(4, 3);
  const Conv1d line(3, 2, 2);
  const Conv2d plane(2, 2, 2);
  check_layers_twice({
      LAYER(dense, dense(x), x),
      LAYER(embed, embed(ids), ),
      LAYER(layer_norm, layer_norm(x), x),
      LAYER(rms_norm, rms_norm(x), x),
      LAYER(none, drop(x), x),
      LAYER(rnn_cell, all_of(rnn_cell(row, {row * 2})), row),
      LAYER(lstm_cell, all_of(lstm_cell(row, {row * 2, -row})), row),
      LAYER(gru_cell, all_of(gru_cell(row, {row * 2})), row),
      LAYER(rnn, all_of(rnn(x, visible)), x),
      LAYER(lstm, all_of(lstm(x, visible)), x),
      LAYER(gru, all_of(gru(x, visible)), x),
      LAYER(additive, all_of(additive(q, additive.prepare(x, visible))), q, x),
      LAYER(dot, all_of(dot(q, dot.prepare(x, visible))), q, x),
      LAYER(general, all_of(general(q, general.prepare(x, visible))), q, x),
      LAYER(scaled, all_of(scaled(row, scaled.prepare(x, visible))), row, x),
      LAYER(multi_head, all_of(multi_head(q, multi_head.prepare(x, visible))), q, x),
      LAYER(none, joined({max_pool(x, visible), mean_pool(x, visible)}), x),
      LAYER(pooling, all_of(pooling.pool(x, visible)), x),
      LAYER(encoder, encoder(x, visible), x),
      LAYER(decoder, decoder(q, decoder.prepare(x, visible)), q, x),
      LAYER(none, rope(x, ids), x),
      LAYER(none, tiled_attention(q, x, x * x, {.heads = 2, .causal = true, .dropout = 0.2F}), q,
            x),
      LAYER(grouped, grouped(x, place(ids, visible)), x),
      LAYER(swiglu, swiglu(x), x),
      LAYER(line, line(x), x),
      LAYER(plane, plane(unsqueeze(x, 0)), x),
  });
}

TEST_CASE("second derivatives of the zoo's layers") {
  manual_seed(2);
  const Tensor x = variable({2, 3, 4}), q = variable({2, 2, 4}), scores = variable({2, 3});
  const Mask in_x = length_mask({3, 2}, 3), in_q = length_mask({1, 2}, 2);
  const Ids words({{1, 1, 2}, {3, 2, 3}}), story({2, 2, 2}, {1, 2, 3, 0, 2, 2, 0, 0}),
      ages({{1, 0}, {0, 0}});
  const Tensor images = randn({2, 6, 6}), locations = rand({2, 2});
  const Module none;
  const AttentionFlow flow(4);
  const AttentiveEncoder encoder(4, 2);
  const Glimpse glimpse(3, {2, 2, 2});
  const MemoryHops hops(4, 3, {.hops = 2, .max_age = 2});
  const RelativePositionBias bias(2, {.buckets = 4, .max_distance = 3});
  const WindowedAttention windowed(2, 2, StateRoles::key_value);
  const WordByWordAttention word_by_word(4);
  check_layers_twice({
      LAYER(flow, flow(x, in_x, q, in_q).context, x, q),
      LAYER(none, attention_over_attention(x, in_x, q, in_q).weights, x, q),
      LAYER(none, sum_per_word(scores, words), scores),
      LAYER(encoder, all_of(encoder(x, in_x)), x),
      LAYER(none, coattention(x, in_x, q, in_q).context, x, q),
      LAYER(glimpse, glimpse(images, locations), ),
      LAYER(none, all_of(hard_attention(scores, x, in_x)), scores, x),
      LAYER(hops, all_of(hops(story, ages, words)), ),
      LAYER(bias, all_of(dot_attention(q, {x, x, in_x}, {.heads = 2, .bias = bias(2, 3)})), q, x),
      LAYER(windowed, all_of(windowed(x)), x),
      LAYER(word_by_word, all_of(word_by_word(q, in_q, x, in_x)), q, x),
  });
}

TEST_CASE("second derivatives of the losses") {
  manual_seed(3);
  const Tensor x = variable({2, 3, 4}), y = variable({2, 3, 4});
  const Ids targets({{1, 0, 3}, {2, 2, 0}});
  const CrossEntropyOptions options{.ignore = 0, .smoothing = 0.1F};
  const Module none;
  const Linear output(4, 5);
  check_layers_twice({
      LAYER(none, cross_entropy(x, targets, options).mean(), x),
      LAYER(output, cross_entropy(output, x, targets, options).mean(), x),
      LAYER(none, nll_loss(log_softmax(x), targets).mean(), x),
      LAYER(none, binary_cross_entropy_with_logits(x, sigmoid(y)).mean(), x, y),
      LAYER(none, binary_cross_entropy(sigmoid(x), sigmoid(y)).mean(), x, y),
      LAYER(none, mse_loss(x, y).mean(), x, y),
  });

  const HigherOrder scope;
  const Tensor p = trainable(Tensor({0, 1, 0.5F})), t = trainable(Tensor({0, 1, 1}));
  const auto g = gradients(binary_cross_entropy(p, t).sum, {p, t}, {.create_graph = true});
  CHECK(agree(g, gradients(binary_cross_entropy(p, t).sum, {p, t})));
  CHECK(all_finite(joined(gradients(sum(joined(g)), {p, t}))));
}

TEST_CASE("gradients() and hooks reach the weights inside fused attention") {
  manual_seed(4);
  const MultiHeadAttention multi_head(4, 2);
  const ScaledDotAttention one_head;
  const Tensor x = variable({2, 3, 4}), q = variable({2, 4});
  for (const Attention* attention : std::vector<const Attention*>{&multi_head, &one_head}) {
    const auto run = [&](bool reference) {
      const UseReference twins(reference);
      const Attended found = (*attention)(q, attention->prepare(x));
      const Tensor y = sum(square(found.context)) + sum(square(found.weights));
      std::vector<Tensor> all = gradients(y, {found.weights}, {.keep_graph = true});
      found.weights.register_hook([&](const Tensor& g) {
        all.push_back(g);
        return g * g;
      });
      const std::vector<Tensor> after = gradients(y, {found.weights, q, x});
      REQUIRE(all.size() == 2);
      CHECK(all[0].shape() == found.weights.shape());
      CHECK(agree({all[1], after[0]}, {all[0], square(all[0])}));
      return along_with(all, after);
    };
    CHECK(agree(run(false), run(true), 1e-4F));
  }
}
