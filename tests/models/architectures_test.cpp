// What must hold for every translator, whatever its options.

#include <map>

#include "datasets/tokenizers/special_tokens.hpp"
#include "models/translation/config.hpp"
#include "tests/support/tensors.hpp"
#include "tests/support/twins.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

constexpr int tiny_vocab = 8;

TranslatorConfig tiny(Architecture architecture,
                      const std::function<void(TranslatorConfig&)>& change = {}) {
  TranslatorConfig config{.architecture = architecture,
                          .vocab_size = tiny_vocab,
                          .embedding_size = 6,
                          .hidden_size = 4,
                          .heads = 2,
                          .feed_forward_size = 5};
  if (change) change(config);
  return config;
}

void deep_and_untied(TranslatorConfig& config) {
  config.encoder_layers = 2;
  config.decoder_layers = 2;
  config.tie_embeddings = false;
  config.cell = CellType::lstm;
}

const std::map<std::string, TranslatorConfig>& variants() {
  using enum Architecture;
  static const std::map<std::string, TranslatorConfig> all{
      {"rnn", tiny(rnn)},
      {"rnn, deep", tiny(rnn, deep_and_untied)},
      {"rnn, plain cell", tiny(rnn, [](TranslatorConfig& c) { c.cell = CellType::rnn; })},
      {"attention", tiny(rnn_attention)},
      {"attention, deep", tiny(rnn_attention, deep_and_untied)},
      {"attention, dot",
       tiny(rnn_attention, [](TranslatorConfig& c) { c.score = AttentionScore::dot; })},
      {"attention, general",
       tiny(rnn_attention, [](TranslatorConfig& c) { c.score = AttentionScore::general; })},
      {"attention, scaled dot",
       tiny(rnn_attention, [](TranslatorConfig& c) { c.score = AttentionScore::scaled_dot; })},
      {"attention, custom",
       tiny(rnn_attention, [](TranslatorConfig& c) { c.score = AttentionScore::custom; })},
      {"attention, sum", tiny(rnn_attention, [](TranslatorConfig& c) { c.merge = Merge::sum; })},
      {"attention, dense",
       tiny(rnn_attention, [](TranslatorConfig& c) { c.merge = Merge::dense; })},
      {"pre-attention", tiny(pre_attention)},
      {"pre-attention, deep", tiny(pre_attention, deep_and_untied)},
      {"transformer", tiny(transformer)},
      {"transformer, deep", tiny(transformer, deep_and_untied)},
      {"transformer, pre-norm", tiny(transformer, [](TranslatorConfig& c) { c.pre_norm = true; })},
      {"transformer, head sizes", tiny(transformer, [](TranslatorConfig& c) {
         c.head_key_size = 2;
         c.head_value_size = 4;
       })}};
  return all;
}

// A user's own attention: dot attention with a learned scale for each feature.
struct DiagonalAttention : Attention {
  explicit DiagonalAttention(int size) : scale(parameter("scale", ones({size}))) {}
  Attended attend(const Tensor& queries, const Memory& memory) const override {
    const Tensor weights =
        softmax(matmul(queries * scale, memory.keys, {.transpose_b = true}), memory.visible);
    return {matmul(weights, memory.values), weights};
  }

  Tensor scale;
};

std::unique_ptr<Attention> make_diagonal(int size) {
  return std::make_unique<DiagonalAttention>(size);
}

void for_each_model(const std::function<void(const Seq2Seq&)>& body, float dropout = 0) {
  for (const auto& variant : variants()) {
    INFO(variant.first);
    manual_seed(1);
    TranslatorConfig config = variant.second;
    config.dropout = dropout;
    body(*make_seq2seq(
        config, config.score == AttentionScore::custom ? make_diagonal : AttentionFactory()));
  }
}

Ids source() { return Ids({2, 4}, {4, 5, 6, end_token, 7, end_token, pad_token, pad_token}); }
Ids target() { return Ids({2, 3}, {5, end_token, pad_token, 6, 4, end_token}); }

// The logits of the target's real tokens.
Tensor without_padding(const Tensor& logits) {
  return where(unsqueeze(target() != pad_token, 2), logits, 0);
}

// Each step is fed the true previous token, or else the model's own best guess.
Tensor stepped_logits(const Seq2Seq& model, bool forced) {
  DecoderState state = model.start(source());
  Ids previous = Ids::full({2}, start_token);
  std::vector<Tensor> steps;
  for (; state.position < target().size(1); ++state.position) {
    steps.push_back(model.step(previous, state));
    previous = forced ? select(target(), 1, state.position) : argmax(steps.back());
  }
  return stack_along(steps, 1);
}

Agreement same_with_gradients(const Seq2Seq& model, const std::function<Tensor()>& a,
                              const std::function<Tensor()>& b) {
  return agree(result_and_gradients(a, model.parameters()),
               result_and_gradients(b, model.parameters()), 3e-5F);
}

}  // namespace

TEST_CASE("every translator passes the gradient check, and its loss reaches every parameter") {
  for_each_model([](const Seq2Seq& model) {
    // Keeps the feed-forward ReLUs off their kinks: half of the units are on, and half off.
    for (NamedTensor& parameter : model.named_parameters()) {
      if (parameter.name.ends_with("linear1.bias")) {
        parameter.tensor.copy_from(vector_of({4, -4, 4, -4, 4}));
      }
    }
    const auto loss = [&] { return model.loss(source(), target(), {.smoothing = 0.1F}).mean(); };
    CHECK(check_gradients(loss, model));
    loss().backward();
    for (const NamedTensor& parameter : model.named_parameters()) {
      CAPTURE(parameter.name);
      CHECK(parameter.tensor.grad().defined());
    }
  });
}

TEST_CASE("logits() equals decoding step by step, and loss() is its cross-entropy") {
  for_each_model([](const Seq2Seq& model) {
    CHECK(same_with_gradients(
        model, [&] { return without_padding(model.logits(source(), target())); },
        [&] { return without_padding(stepped_logits(model, true)); }));
    CHECK(same_with_gradients(
        model, [&] { return model.loss(source(), target(), {.smoothing = 0.1F}).sum; },
        [&] {
          return cross_entropy(model.logits(source(), target()), target(),
                               {.ignore = pad_token, .smoothing = 0.1F})
              .sum;
        }));
    CHECK(model.loss(source(), target()).count == 5);
  });
}

TEST_CASE("a translator treats a pair the same alone and padded in a batch") {
  for_each_model([](const Seq2Seq& model) {
    const auto alone = [&] {
      return (model.loss(Ids({1, 4}, {4, 5, 6, end_token}), Ids({1, 2}, {5, end_token})) +
              model.loss(Ids({1, 2}, {7, end_token}), Ids({1, 3}, {6, 4, end_token})))
          .mean();
    };
    CHECK(same_with_gradients(
        model, [&] { return model.loss(source(), target()).mean(); }, alone));
  });
}

TEST_CASE("hypotheses that share a source step as if each had its own") {
  for_each_model([](const Seq2Seq& model) {
    const Ids rows({4}, {0, 0, 1, 1});
    DecoderState shared = model.start(source());
    for (Tensor& part : shared.tensors) {
      if (part.defined()) part = index_select(part, 0, rows);
    }
    DecoderState copied = model.start(index_select(source(), 0, rows));
    for (const Ids& previous :
         {Ids::full({4}, start_token), Ids({4}, {4, 5, 6, 7}), Ids({4}, {7, 7, 4, 5})}) {
      CHECK(agree(model.step(previous, shared), model.step(previous, copied)));
      copied.position = ++shared.position;
    }
  });
}

TEST_CASE("a translator is the same on the twins, dropout included") {
  for_each_model(
      [](const Seq2Seq& model) {
        const auto loss = [&](bool reference, int seed) {
          const UseReference twins(reference);
          const Training training(seed);
          const Profile profile;
          Tensor total = model.loss(source(), target(), {.smoothing = 0.1F}).sum;
          // Every translator has a norm and the output layer, and then attention or a recurrence.
          CHECK((reference ? fused_operations(profile).empty()
                           : fused_operations(profile).size() >= 3));
          return total;
        };
        CHECK(same_with_gradients(
            model, [&] { return loss(false, 1); }, [&] { return loss(true, 1); }));
        CHECK_FALSE(agree(loss(false, 1), loss(false, 2)));
        CHECK(agree(model.logits(source(), target()), model.logits(source(), target()), 1e-6F));
      },
      0.3F);
}

TEST_CASE("the teacher-forcing ratio mixes true tokens and the model's guesses, in training only") {
  for_each_model([](const Seq2Seq& model) {
    const auto loss = [&](float ratio) {
      return model.loss(source(), target(), {.teacher_forcing = ratio}).sum;
    };
    const Tensor forced = loss(1);
    const Tensor guessed =
        cross_entropy(stepped_logits(model, false), target(), {.ignore = pad_token}).sum;
    CHECK(agree(loss(0), forced));

    const Training training(1);
    CHECK(agree(loss(0), guessed));
    CHECK(agree(loss(1), forced));
    int mixed = 0;
    for (int i = 0; i < 20; ++i) {
      const Tensor half = loss(0.5F);
      mixed += !agree(half, forced) && !agree(half, guessed) ? 1 : 0;
    }
    CHECK(mixed > 0);
    CHECK_THROWS_WITH(loss(1.5F), mentions("teacher"));
  });
}

TEST_CASE("translators refuse unknown ids and batches that do not match") {
  for_each_model([](const Seq2Seq& model) {
    CHECK_THROWS_WITH(model.start(Ids({1, 2}, {99, end_token})), mentions("99"));
    CHECK_THROWS_AS(model.start(Ids({2}, {4, end_token})), Error);
    CHECK_THROWS_AS(model.loss(narrow(source(), 0, 0, 1), target()), Error);
    CHECK_THROWS_AS(model.logits(narrow(source(), 0, 0, 1), target()), Error);
  });
}

TEST_CASE("tied embeddings are one matrix") {
  for (Architecture architecture : {Architecture::rnn, Architecture::rnn_attention,
                                    Architecture::pre_attention, Architecture::transformer}) {
    const auto tables = [&](bool tied) {
      const std::vector<Tensor> all = make_seq2seq(tiny(architecture, [&](TranslatorConfig& c) {
                                        c.vocab_size = 101;
                                        c.tie_embeddings = tied;
                                      }))->parameters();
      return std::count_if(all.begin(), all.end(),
                           [](const Tensor& p) { return p.rank() == 2 && p.size(0) == 101; });
    };
    CHECK(tables(true) == 1);
    CHECK(tables(false) == 3);
  }
}

TEST_CASE("a bad config is an error that names what is wrong") {
  using enum Architecture;
  const std::vector<std::pair<std::string, TranslatorConfig>> bad{
      {"vocab_size", tiny(rnn, [](TranslatorConfig& c) { c.vocab_size = 0; })},
      {"embedding", tiny(transformer, [](TranslatorConfig& c) { c.embedding_size = -4; })},
      {"encoder", tiny(transformer, [](TranslatorConfig& c) { c.encoder_layers = 0; })},
      {"decoder", tiny(rnn_attention, [](TranslatorConfig& c) { c.decoder_layers = 0; })},
      {"decoder", tiny(transformer, [](TranslatorConfig& c) { c.decoder_layers = 2000000000; })},
      {"hidden", tiny(rnn_attention, [](TranslatorConfig& c) { c.hidden_size = 5; })},
      {"heads", tiny(transformer, [](TranslatorConfig& c) { c.heads = 4; })},
      {"heads", tiny(transformer, [](TranslatorConfig& c) { c.heads = 0; })},
      {"feed", tiny(transformer, [](TranslatorConfig& c) { c.feed_forward_size = 0; })},
      {"dropout", tiny(pre_attention, [](TranslatorConfig& c) { c.dropout = 1; })},
      {"custom", variants().at("attention, custom")}};
  for (const auto& config : bad) {
    CHECK_THROWS_WITH(make_seq2seq(config.second), mentions(config.first));
  }
  CHECK_THROWS_WITH(make_seq2seq(tiny(rnn_attention), make_diagonal), mentions("custom"));
}
