// Every layer's and loss's outputs and gradients, fused and as twins, against PyTorch's.
// tests/fixtures/make_layers.py has the same cases.

#include "nn/additive_attention.hpp"
#include "nn/dot_attention.hpp"
#include "nn/embedding.hpp"
#include "nn/losses.hpp"
#include "nn/positions.hpp"
#include "nn/recurrent.hpp"
#include "nn/transformer_layers.hpp"
#include "tests/support/fixture.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

Mask visible() { return length_mask({2, 4, 1}, 4); }

void check_case(const std::string& name, const Module& module,
                const std::function<Tensor(Inputs&)>& forward) {
  check_against(Fixture("layers.safetensors", name), module, forward);
}

void check_attention(const std::string& name, const Attention& attention) {
  check_case(name, attention, [&](Inputs& in) {
    const Attended attended = attention(in["q"], attention.prepare(in["k"], in["v"], visible()));
    return joined({attended.context, attended.weights});
  });
}

}  // namespace

TEST_CASE("Linear, LayerNorm, Embedding and positions equal PyTorch's") {
  const Linear dense(5, 4);
  check_case("linear", dense, [&](Inputs& in) { return dense(in["x"]); });
  const LayerNorm norm(5);
  check_case("layer_norm", norm, [&](Inputs& in) { return norm(in["x"]); });
  const Embedding embed(5, 3);
  check_case("embedding", embed, [&](Inputs&) { return embed(Ids({2, 2}, {3, 3, 0, 4})); });
  CHECK(agree(joined({sinusoidal_positions(5, 6), sinusoidal_positions(2, 5, 7)}),
              Fixture("layers.safetensors", "positions")["output"]));
}

TEST_CASE("recurrent cells, and stacked bidirectional layers with lengths, equal PyTorch's") {
  const std::map<std::string, CellType> types{
      {"rnn", CellType::rnn}, {"lstm", CellType::lstm}, {"gru", CellType::gru}};
  for (const auto& type : types) {
    const RecurrentCell cell(type.second, 2, 3);
    check_case(type.first + "_cell", cell, [&](Inputs& in) {
      const RecurrentState next = cell(in["x"], {in["h"], in["c"]});
      return joined({next.hidden, next.cell});
    });
    const Recurrent layer(type.second, 2, 3, {.layers = 2, .bidirectional = true});
    check_case(type.first, layer, [&](Inputs& in) {
      const RecurrentOutput out = layer(in["x"], visible(), {in["h"], in["c"]});
      return joined({out.outputs, out.state.hidden, out.state.cell});
    });
  }
}

TEST_CASE("attentions equal PyTorch's") {
  check_attention("additive", AdditiveAttention(6, 5, 4));
  check_attention("dot", DotAttention());
  check_attention("general", GeneralAttention(6, 5));
  check_attention("scaled-dot", ScaledDotAttention());
  check_attention("multi_head", MultiHeadAttention(6, 2));
  check_attention("multi_head_sizes", MultiHeadAttention(6, 2, {.key_size = 5, .value_size = 3}));
  check_attention("multi_head_no_bias", MultiHeadAttention(6, 2, {.bias = false}));
}

TEST_CASE("Transformer layers equal PyTorch's") {
  for (bool pre_norm : {false, true}) {
    const std::string name = pre_norm ? "pre_norm" : "post_norm";
    const TransformerLayerOptions options{
        .pre_norm = pre_norm, .activation = pre_norm ? Activation::gelu : Activation::relu};
    const TransformerEncoderLayer encoder(6, 2, 7, options);
    check_case("encoder_" + name, encoder, [&](Inputs& in) {
      return where(unsqueeze(visible(), 2), encoder(in["x"], visible()), 0);
    });
    const TransformerDecoderLayer decoder(6, 2, 7, options);
    check_case("decoder_" + name, decoder, [&](Inputs& in) {
      return decoder(in["x"], decoder.prepare(in["source"], visible()));
    });
  }
}

TEST_CASE("losses equal PyTorch's") {
  const Module none;
  const Ids targets({2, 3}, {4, 0, 2, 1, 0, 4});
  const std::map<std::string, CrossEntropyOptions> choices{
      {"plain", {}}, {"smoothed", {.ignore = 0, .smoothing = 0.1F}}};
  for (const auto& choice : choices) {
    const CrossEntropyOptions& options = choice.second;
    check_case("cross_entropy_" + choice.first, none,
               [&](Inputs& in) { return cross_entropy(in["x"], targets, options).mean(); });
    check_case("cross_entropy_" + choice.first, none,
               [&](Inputs& in) { return nll_loss(log_softmax(in["x"]), targets, options).mean(); });
    const Linear output(5, 7);
    check_case("output_" + choice.first, output,
               [&](Inputs& in) { return cross_entropy(output, in["x"], targets, options).mean(); });
  }
  check_case("nll", none,
             [&](Inputs& in) { return nll_loss(in["x"], targets, {.ignore = 0}).mean(); });
  check_case("bce_logits", none,
             [](Inputs& in) { return binary_cross_entropy_with_logits(in["x"], in["y"]).mean(); });
  check_case("bce", none, [](Inputs& in) { return binary_cross_entropy(in["x"], in["y"]).mean(); });
  check_case("mse", none, [](Inputs& in) { return mse_loss(in["x"], in["y"]).mean(); });
}
