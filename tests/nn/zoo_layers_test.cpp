// The zoo's layers on padded batches, against PyTorch on each example alone: see
// tests/fixtures/make_zoo.py. Each also passes the gradient check.

#include "nn/dot_attention.hpp"
#include "nn/rms_norm.hpp"
#include "nn/zoo/attention_flow.hpp"
#include "nn/zoo/attention_over_attention.hpp"
#include "nn/zoo/attentive_encoder.hpp"
#include "nn/zoo/glimpse.hpp"
#include "nn/zoo/hard_attention.hpp"
#include "nn/zoo/memory_hops.hpp"
#include "nn/zoo/relative_position_bias.hpp"
#include "nn/zoo/windowed_attention.hpp"
#include "nn/zoo/word_by_word_attention.hpp"
#include "tests/support/fixture.hpp"
#include "tests/support/twins.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

const Mask in_x = length_mask({2, 4, 1}, 4), in_y = length_mask({3, 1, 2}, 3);

// x [3, 4, ...] without its padding.
Tensor real_rows(const Tensor& x) {
  return index_select(reshape(x, {12, -1}), 0, Ids({0, 1, 4, 5, 6, 7, 8}));
}

void check_zoo_case(const std::string& name, const Module& module,
                    const std::function<Tensor(Inputs&)>& forward) {
  const Fixture fixture("zoo.safetensors", name);
  check_against(fixture, module, forward);

  Inputs inputs;
  std::vector<Tensor> sources = module.parameters();
  for (const NamedTensor& input : fixture.group("input")) {
    sources.push_back(inputs[input.name] = trainable(input.tensor));
  }
  CAPTURE(name);
  CHECK(check_gradients([&] { return forward(inputs); }, sources, {.step = 4e-3F}));
}

}  // namespace

TEST_CASE("pooling and the attentive encoder agree with PyTorch") {
  check_zoo_case("max_pool", {}, [](Inputs& in) { return max_pool(in["x"], in_x); });
  check_zoo_case("mean_pool", {}, [](Inputs& in) { return mean_pool(in["x"], in_x); });
  const AttentionPooling pooling(4);
  check_zoo_case("attention_pool", pooling,
                 [&](Inputs& in) { return pooling.pool(in["x"], in_x).context; });
  const AttentiveEncoder encoder(4, 2);
  check_zoo_case("attentive_encoder", encoder,
                 [&](Inputs& in) { return encoder(in["x"], in_x).context; });
}

TEST_CASE("RMS norm and the tanh GELU agree with PyTorch") {
  const RMSNorm norm(4);
  check_zoo_case("rms_norm", norm, [&](Inputs& in) { return gelu_tanh(norm(in["x"])); });
  const Tensor x = trainable(Tensor({-1e30F, -50, 50, 1e30F}));
  CHECK(
      agree(result_and_gradients([&] { return sum(gelu_tanh(x)); }, {x})[1] * Tensor({1, 1, 0, 0}),
            zeros({4})));
}

TEST_CASE("the layers over two sequences agree with PyTorch") {
  const WordByWordAttention word_by_word(4);
  check_zoo_case("word_by_word", word_by_word,
                 [&](Inputs& in) { return word_by_word(in["y"], in_y, in["x"], in_x).context; });
  check_zoo_case("coattention", {}, [](Inputs& in) {
    return real_rows(coattention(in["x"], in_x, in["y"], in_y).context);
  });
  const AttentionFlow flow(4);
  check_zoo_case("attention_flow", flow,
                 [&](Inputs& in) { return real_rows(flow(in["x"], in_x, in["y"], in_y).context); });
  check_zoo_case("attention_over_attention", {}, [](Inputs& in) {
    return real_rows(attention_over_attention(in["x"], in_x, in["y"], in_y).weights);
  });

  CHECK(agree(sum_per_word(Tensor({1, 4}, {1, 2, 4, 8}), Ids({1, 4}, {7, 3, 7, 5})),
              Tensor({1, 4}, {5, 2, 5, 8})));
  const Tensor weights = variable({2, 3});
  CHECK(check_gradients(
      [&] {
        return sum_per_word(weights, Ids({2, 3}, {1, 2, 1, 2, 2, 2}));
      },
      {weights}));
  CHECK_THROWS_WITH(coattention(zeros({1, 2, 3}), {}, zeros({1, 2, 4}), {}),
                    mentions("[1, 2, 3]") && mentions("[1, 2, 4]"));
}

TEST_CASE("windowed attention and memory hops agree with PyTorch") {
  for (StateRoles roles :
       {StateRoles::plain, StateRoles::key_value, StateRoles::key_value_predict}) {
    const WindowedAttention layer(4, 2, roles);
    check_zoo_case(fmt::format("windowed_{}", part_count(roles)), layer,
                   [&](Inputs& in) { return real_rows(layer(in["x"]).context); });
  }
  const MemoryHops hops(6, 4, {.hops = 2, .max_age = 6});
  const Ids story({2, 3, 3}, {1, 2, 3, 4, 5, 0, 2, 0, 0, 5, 1, 0, 3, 0, 0, 0, 0, 0});
  check_zoo_case("memory_hops", hops, [&](Inputs&) {
    return hops(story, Ids({2, 3}, {2, 1, 0, 1, 0, 0}), Ids({2, 2}, {3, 1, 2, 0})).context;
  });
}

TEST_CASE("a sequence with nothing visible gives zeros, and finite gradients") {
  const Mask none = Mask::full({1, 3}, 0);
  const Tensor x = variable({1, 3, 4});
  const auto all = [&] {
    const HardChoice choice = hard_attention(select(x, 2, 0), x, none);
    return joined(
        {max_pool(x, none), mean_pool(x, none), AttentiveEncoder(4, 2)(x, none).context,
         WordByWordAttention(4)(x, none, x, none).context, coattention(x, none, x, none).context,
         attention_over_attention(x, none, x, none).weights,
         AttentionFlow(4)(x, {}, x, none).to_question, choice.context, choice.log_probability});
  };
  for (const Tensor& values : result_and_gradients(all, {x})) {
    CHECK(agree(values, zeros(values.shape())));
  }
}

TEST_CASE("the retina agrees with PyTorch's pooling, and the glimpse network with differences") {
  const Fixture fixture("zoo.safetensors", "retina");
  const Tensor locations({2, 2}, {-0.75F, 1 / 3.0F, 0.25F, 0}), images = fixture["input/x"];
  CHECK(agree(joined({retina(images, locations, {2, 2, 2})}), fixture["output"]));
  manual_seed(1);
  const Glimpse glimpse(3, {2, 2, 2});
  CHECK(check_gradients([&] { return glimpse(images, locations); }, glimpse, {.step = 2e-3F}));
  CHECK(agree(glimpse(narrow(images, 0, 1, 1), narrow(locations, 0, 1, 1)),
              narrow(glimpse(images, locations), 0, 1, 1)));
}

TEST_CASE("REINFORCE's estimate agrees with exact enumeration, whatever the baseline and padding") {
  const Tensor scores = trainable(Tensor({0.5F, -0.3F, 9, 0.1F})),
               values = trainable(Tensor({1, 3, 50, 2}));
  const Mask visible({4}, {1, 1, 0, 1});
  // The loss of reading value v is v². Enumerating all choices gives its expectation.
  const auto exact = result_and_gradients(
      [&] { return sum(softmax(scores, visible) * square(values)); }, {scores, values});
  for (float baseline : {0.0F, -4.0F}) {
    constexpr int draws = 100'000;
    const Training sampling(1);
    const auto sampled = [&] {
      const HardChoice choice =
          hard_attention(expand(scores, {draws, 4}), expand(unsqueeze(values, 1), {draws, 4, 1}),
                         expand(visible, {draws, 4}));
      const Tensor losses = square(squeeze(choice.context, 1));
      return (sum(losses) + reinforce(choice.log_probability, -losses, scalar(baseline))) / draws;
    };
    CHECK(agree(result_and_gradients(sampled, {scores, values}), exact, 0.02F));
  }
  const auto likeliest = [&] {
    const HardChoice choice =
        hard_attention(unsqueeze(scores, 0), reshape(values, {1, 4, 1}), unsqueeze(visible, 0));
    return joined({choice.context, choice.log_probability});
  };
  CHECK(likeliest().at({0}) == 1);
  CHECK(check_gradients(likeliest, {scores, values}));
}

TEST_CASE("dot attention with a position bias equals its twin, and passes the gradient check") {
  manual_seed(2);
  const RelativePositionBias positions(2, {.buckets = 4, .max_distance = 3});
  const Tensor q = variable({3, 2, 4}), k = variable({3, 4, 4}), v = variable({3, 4, 6});
  const auto attend = [&] {
    const Attended found = dot_attention(q, {k, v, unsqueeze(in_x, 1)},
                                         {.heads = 2, .scale = 0.7F, .bias = positions(2, 4)});
    return joined({found.context, found.weights});
  };
  const std::vector<Tensor> inputs = {q, k, v, positions.weight};
  const auto run = [&](bool reference) {
    return run_twin_or_fused(reference, {"dot_attention"},
                             [&] { return result_and_gradients(attend, inputs); });
  };
  CHECK(check_gradients(attend, inputs));
  CHECK(agree(positions(2, 4), narrow(positions(4, 4), 1, 2, 2)));
  CHECK(agree(run(false), run(true)));
}
