// What layers and losses promise: padding changes nothing, the future stays unseen, and so on.

#include <memory>

#include "nn/additive_attention.hpp"
#include "nn/dot_attention.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/positions.hpp"
#include "nn/recurrent.hpp"
#include "nn/transformer_layers.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

std::vector<std::unique_ptr<Attention>> every_attention() {
  std::vector<std::unique_ptr<Attention>> all;
  all.push_back(std::make_unique<AdditiveAttention>(6, 6, 5));
  all.push_back(std::make_unique<DotAttention>());
  all.push_back(std::make_unique<GeneralAttention>(6, 6));
  all.push_back(std::make_unique<ScaledDotAttention>());
  all.push_back(
      std::make_unique<MultiHeadAttention>(6, 2, MultiHeadAttentionOptions{.bias = false}));
  return all;
}

// `run` takes x [B, T, 6] with its mask, and returns its results for the last row's 3 real tokens.
void check_padding(const Module& layer,
                   const std::function<Tensor(const Tensor&, const Mask&)>& run) {
  const Tensor sentence = variable({1, 3, 6}), padding = variable({1, 4, 6}),
               other = variable({1, 7, 6});
  const std::vector<Tensor> sources = along_with(layer.parameters(), {sentence, padding, other});
  const auto padded = [&] {
    return run(concat({other, concat({sentence, padding * 100}, 1)}, 0), length_mask({7, 3}, 7));
  };
  CHECK(agree(result_and_gradients(padded, sources),
              result_and_gradients([&] { return run(sentence, {}); }, sources)));
}

Tensor real_tokens(const Tensor& x) { return narrow(select(x, 0, -1), 0, 0, 3); }

}  // namespace

TEST_CASE("a sentence gives the same outputs and gradients alone and padded in a batch") {
  const UseReference twins(GENERATE(false, true));
  for (CellType type : {CellType::rnn, CellType::lstm, CellType::gru}) {
    CAPTURE(type);
    const Recurrent layer(type, 6, 5, {.layers = 2, .bidirectional = true});
    check_padding(layer, [&](const Tensor& x, const Mask& visible) {
      const RecurrentOutput out = layer(x, visible);
      const Tensor cell = out.state.cell.defined() ? select(out.state.cell, 1, -1) : Tensor();
      return joined({real_tokens(out.outputs), select(out.state.hidden, 1, -1), cell,
                     select(out.last(), 0, -1)});
    });
  }
  for (const auto& attention : every_attention()) {
    check_padding(*attention, [&](const Tensor& x, const Mask& visible) {
      return real_tokens((*attention)(x, attention->prepare(x, visible)).context);
    });
  }
  const TransformerEncoderLayer encoder(6, 2, 9);
  check_padding(encoder, [&](const Tensor& x, const Mask& visible) {
    return real_tokens(encoder(x, visible));
  });
  const TransformerDecoderLayer decoder(6, 2, 9);
  check_padding(decoder, [&](const Tensor& x, const Mask& visible) {
    return real_tokens(decoder(x, decoder.prepare(x, visible)));
  });
}

TEST_CASE("a BiLSTM's summary is each direction's state after its last real token") {
  const UseReference twins(GENERATE(false, true));
  const BiLSTM layer(3, 4, {.layers = 2});
  const RecurrentOutput out = layer(randn({1, 5, 3}), length_mask({3}, 5));
  const std::vector<Tensor> directions = chunk(out.outputs, 2, -1);
  CHECK(agree(out.last(), concat({select(directions[0], 1, 2), select(directions[1], 1, 0)}, 1)));
  CHECK(agree(narrow(out.outputs, 1, 3, 2), zeros({1, 2, 8}), 0));
}

TEST_CASE("a recurrent layer passes its state over a sequence with no tokens") {
  const UseReference twins(GENERATE(false, true));
  const GRU layer(3, 4);
  const Tensor start = randn({1, 2, 4});
  CHECK(agree(layer(randn({2, 5, 3}), length_mask({0, 0}, 5), {start}).state.hidden, start));
  const RecurrentOutput none = layer(zeros({2, 0, 3}), {}, {start});
  CHECK(none.outputs.shape() == Shape{2, 0, 4});
  CHECK(agree(none.state.hidden, start));
}

TEST_CASE("a row with every key masked has zero weights, zero output and finite gradients") {
  const UseReference twins(GENERATE(false, true));
  const Tensor queries = variable({2, 6}), x = variable({2, 4, 6});
  for (const auto& attention : every_attention()) {
    const Attended out = (*attention)(queries, attention->prepare(x, length_mask({0, 2}, 4)));
    CHECK(sum(abs(select(out.weights, 0, 0))).item() == 0);
    CHECK(sum(abs(select(out.context, 0, 0))).item() == 0);
    CHECK(mean(sum(select(out.weights, 0, 1), -1)).item() == Approx(1));
    sum(square(joined({out.context, out.weights}) + 1)).backward();
    for (const Tensor& source : along_with(attention->parameters(), {queries, x})) {
      CHECK(all_finite(source.grad()));
    }
  }
}

TEST_CASE("the hypotheses of a beam share their source's memory") {
  const Tensor x = randn({2, 4, 6}), queries = randn({6, 6});
  const Mask visible = length_mask({4, 2}, 4);
  const Ids rows({6}, {0, 0, 0, 1, 1, 1});
  for (const auto& attention : every_attention()) {
    const Attended shared = (*attention)(queries, attention->prepare(x, visible));
    const Attended copied = (*attention)(
        queries, attention->prepare(index_select(x, 0, rows), index_select(visible, 0, rows)));
    CHECK(agree({shared.context, shared.weights}, {copied.context, copied.weights}));
  }
}

TEST_CASE("under a causal mask a later token does not change earlier outputs") {
  const UseReference twins(GENERATE(false, true));
  const TransformerEncoderLayer encoder(6, 2, 9);
  const TransformerDecoderLayer decoder(6, 2, 9);
  const Memory source = decoder.prepare(randn({2, 3, 6}));
  const Tensor start = randn({2, 4, 6});
  const auto outputs = [&] {
    const Tensor x = concat({start, randn({2, 1, 6})}, 1);
    return split(concat({encoder(x, expand(causal_mask(5, 5), {2, 5, 5})), decoder(x, source)}, 0),
                 {4, 1}, 1);
  };
  const std::vector<Tensor> first = outputs(), second = outputs();
  CHECK(agree(first[0], second[0]));
  CHECK_FALSE(agree(first[1], second[1]));
}

TEST_CASE("a decoder layer gives the same outputs and gradients with its cache") {
  const UseReference twins(GENERATE(false, true));
  const TransformerDecoderLayer layer(
      6, 2, 9, {.pre_norm = GENERATE(false, true), .head_key_size = 4, .head_value_size = 5});
  const Tensor x = variable({2, 6, 6}), encoded = variable({2, 3, 6});
  const auto source = [&] { return layer.prepare(encoded, length_mask({3, 1}, 3)); };
  const auto in_parts = [&] {
    KeyValueCache cache;
    std::vector<Tensor> parts = split(x, {2, 1, 3}, 1);
    for (Tensor& part : parts) part = layer(part, source(), cache);
    CHECK(cache.keys.shape() == Shape{2, 6, 8});
    CHECK(cache.values.shape() == Shape{2, 6, 10});
    return concat(parts, 1);
  };
  const std::vector<Tensor> sources = along_with(layer.parameters(), {x, encoded});
  CHECK(agree(result_and_gradients(in_parts, sources),
              result_and_gradients([&] { return layer(x, source()); }, sources)));
}

TEST_CASE("a recorder keeps each attention's weights under its name") {
  const TransformerDecoderLayer layer(6, 2, 9);
  const AttentionRecorder recorder(layer);
  layer(randn({1, 4, 6}), layer.prepare(randn({1, 3, 6})));
  REQUIRE(recorder.calls.size() == 2);
  CHECK(recorder.calls[0].layer == "self_attn");
  CHECK(recorder.calls[0].weights.at({0, 1, 0, 0}) == Approx(1));
  CHECK(recorder.calls[1].layer == "multihead_attn");
  CHECK(recorder.calls[1].weights.shape() == Shape{1, 2, 4, 3});
}

TEST_CASE("LayerNorm keeps its precision far from zero") {
  const UseReference twins(GENERATE(false, true));
  on_every_target([] {
    CHECK(agree(LayerNorm(3)(vector_of({40000, 40001, 40002})), vector_of({-1.2247F, 0, 1.2247F}),
                1e-4F));
    CHECK(agree(LayerNorm(2, {.epsilon = 3})(vector_of({-1, 1})), vector_of({-0.5, 0.5})));
    CHECK(agree(LayerNorm(40)(full({40}, 7)), zeros({40}), 1e-3F));
  });
}

TEST_CASE("NaN passes through the fused layers") {
  on_every_target([] {
    Tensor x = randn({1, 3, 6});
    x.mutable_data()[7] = std::nanf("");
    std::vector<Tensor> results{LayerNorm(6)(x),
                                RNN(6, 5)(x).last(),
                                LSTM(6, 5)(x).last(),
                                GRU(6, 5)(x).last(),
                                cross_entropy(x, Ids({1, 3}, {0, 0, 0})).sum,
                                cross_entropy(Linear(6, 4), x, Ids({1, 3}, {0, 0, 0})).sum};
    for (const auto& attention : every_attention()) {
      results.push_back((*attention)(ones({1, 6}), attention->prepare(x, ones({1, 3, 6}))).context);
    }
    for (const Tensor& result : results) CHECK(std::isnan(sum(result).item()));
  });
}

TEST_CASE("positions work at odd widths and far along") {
  const Tensor far = sinusoidal_positions(2, 3, 100000);
  const double slow = 100001 / std::pow(10000.0, 2.0 / 3);
  CHECK(far.at({1, 0}) == Approx(std::sin(100001.0)).margin(1e-5));
  CHECK(far.at({1, 1}) == Approx(std::cos(100001.0)).margin(1e-5));
  CHECK(far.at({1, 2}) == Approx(std::sin(slow)).margin(1e-5));
}

TEST_CASE("layers drop out only in a Training scope") {
  const Dropout drop(0.5F);
  const LSTM stacked(6, 6, {.layers = 2, .dropout = 0.5F});
  const MultiHeadAttention attention(6, 2, {.dropout = 0.5F});
  const TransformerEncoderLayer encoder(6, 2, 9, {.dropout = 0.5F});
  const Tensor x = randn({2, 5, 6});
  const auto run = [&] {
    return std::vector<Tensor>{drop(x), stacked(x).outputs,
                               attention(x, attention.prepare(x)).context, encoder(x)};
  };
  const std::vector<Tensor> plain = run();
  const Training training(1);
  const std::vector<Tensor> dropped = run();
  for (std::size_t i = 0; i < plain.size(); ++i) CHECK_FALSE(agree(dropped[i], plain[i]));
  const Inference inference;
  CHECK(agree(run(), plain));
}

TEST_CASE("padding adds nothing to a loss, and a batch of only padding has loss 0") {
  const UseReference twins(GENERATE(false, true));
  const CrossEntropyOptions options{.ignore = 0, .smoothing = 0.1F};
  const Linear output(4, 5);
  const Tensor x = variable({4, 4});
  const std::vector<Tensor> sources = along_with(output.parameters(), {x});
  using Function = std::function<Loss(const Tensor&, const Ids&)>;
  const std::vector<Function> losses{
      [&](const Tensor& rows, const Ids& ids) { return cross_entropy(output, rows, ids, options); },
      [&](const Tensor& rows, const Ids& ids) { return cross_entropy(output(rows), ids, options); },
      [&](const Tensor& rows, const Ids& ids) {
        return nll_loss(log_softmax(output(rows)), ids, options);
      }};
  for (const Function& loss : losses) {
    const auto part = [&](int start, const std::vector<int>& ids) {
      return loss(narrow(x, 0, start, static_cast<int>(ids.size())), Ids(ids));
    };
    const std::vector<Tensor> expected = result_and_gradients(
        [&] {
          return part(0, {3, 1, 4}).mean();
        },
        sources);
    CHECK(part(0, {3, 1, 4, 0}).count == 3);
    CHECK(agree(result_and_gradients(
                    [&] {
                      return part(0, {3, 1, 4, 0}).mean();
                    },
                    sources),
                expected));
    // Uneven batches weigh by their tokens.
    CHECK(agree(result_and_gradients(
                    [&] {
                      return (Loss{} + part(0, {3, 1}) + part(2, {4, 0})).mean();
                    },
                    sources),
                expected));

    CHECK(part(0, {0, 0}).count == 0);
    for (const Tensor& zero : result_and_gradients(
             [&] {
               return part(0, {0, 0}).mean();
             },
             sources)) {
      CHECK(agree(zero, zeros(zero.shape()), 0));
    }
  }
}

TEST_CASE("losses stay finite at the extremes") {
  const UseReference twins(GENERATE(false, true));
  CHECK(cross_entropy(Tensor({1, 2}, {1e4, 0}), Ids({1}, {1})).item() == Approx(1e4));
  CHECK(cross_entropy(Tensor({1, 2}, {-INFINITY, 0}), Ids({1}, {1})).item() ==
        Approx(0).margin(1e-6));
  const Tensor logits = trainable(vector_of({-200, 200, 0}));
  const Loss loss = binary_cross_entropy_with_logits(logits, ones({3}));
  CHECK(loss.sum.item() == Approx(200 + std::log(2)));
  loss.sum.backward();
  CHECK(agree(logits.grad(), vector_of({-1, 0, -0.5})));
  CHECK(all_finite(binary_cross_entropy(vector_of({0, 1}), vector_of({1, 0})).sum));
}

TEST_CASE("layers and losses refuse sizes that do not fit") {
  const UseReference twins(GENERATE(false, true));
  const Tensor x = zeros({2, 3, 4}), rows = zeros({2, 4});
  CHECK_THROWS_WITH(Linear(0, 3), "Linear: inputs must be positive, got 0");
  CHECK_THROWS_WITH(Linear(2, 3, {.weight = rows}), mentions("[2, 4]"));
  CHECK_THROWS_WITH(Embedding(2, 3, {.weight = rows}), mentions("[2, 4]"));
  CHECK_THROWS_WITH(MultiHeadAttention(7, 2), mentions("7") && mentions("heads"));
  CHECK_THROWS_WITH(GRU(4, 5, {.layers = 0}), mentions("layers"));
  CHECK_THROWS_AS(Dropout(1), Error);

  CHECK_THROWS_WITH(Linear(5, 3)(x), mentions("[2, 3, 4]"));
  CHECK_THROWS_WITH(LayerNorm(1)(x), mentions("LayerNorm") && mentions("[2, 3, 4]"));
  CHECK_THROWS_WITH(LSTM(5, 3)(x), mentions("LSTM") && mentions("[2, 3, 4]"));
  CHECK_THROWS_WITH(GRU(4, 3)(x, Mask::full({2, 5}, 1)), mentions("GRU") && mentions("[2, 5]"));
  CHECK_THROWS_WITH(GRU(4, 3)(x, {}, {rows}), mentions("[2, 4]"));
  CHECK_THROWS_WITH(GRUCell(4, 3)(rows, {zeros({1, 3})}), mentions("[1, 3]"));
  for (const auto& attention : every_attention()) {
    const Tensor values = zeros({2, 3, 6});
    CHECK_THROWS_AS((*attention)(rows, attention->prepare(values)), Error);
    CHECK_THROWS_WITH((*attention)(zeros({3, 6}), attention->prepare(values)), mentions("[3, 6]"));
    CHECK_THROWS_WITH(attention->prepare(values, zeros({2, 5, 6})), mentions("[2, 5, 6]"));
    CHECK_THROWS_WITH(attention->prepare(values, Mask::full({2, 5}, 1)), mentions("[2, 5]"));
    CHECK_THROWS_AS((*attention)(values, attention->prepare(values, Mask::full({2, 2, 3}, 1))),
                    Error);
  }

  CHECK_THROWS_WITH(cross_entropy(rows, Ids({2}, {0, 17})), mentions("17") && mentions("4"));
  CHECK_THROWS_WITH(cross_entropy(Linear(4, 9), rows, Ids({2}, {0, -1})),
                    mentions("-1") && mentions("9"));
  CHECK_THROWS_WITH(cross_entropy(rows, Ids({3}, {0, 1, 2})),
                    mentions("[2, 4]") && mentions("[3]"));
  CHECK_THROWS_AS(cross_entropy(Linear(5, 9), rows, Ids({2}, {0, 1})), Error);
  CHECK_THROWS_WITH(cross_entropy(rows, Ids({2}, {0, 1}), {.smoothing = 2}), mentions("smoothing"));
  CHECK_THROWS_WITH(mse_loss(zeros({2, 1}), zeros({2})), mentions("[2, 1]") && mentions("[2]"));
}
