// Each architecture's logits, and ten steps of its training, against PyTorch's.
// tests/fixtures/make_translators.py has the same cases.

#include "datasets/tokenizers/special_tokens.hpp"
#include "models/translation/config.hpp"
#include "optim/adam.hpp"
#include "tests/support/fixture.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

void check_translator(const std::string& name, TranslatorConfig config) {
  config.vocab_size = 9;
  config.embedding_size = 6;
  config.hidden_size = 4;
  config.heads = 2;
  config.feed_forward_size = 5;
  const Ids source({3, 5}, {4, 5, 6, 7, 3, 8, 3, 0, 0, 0, 6, 6, 4, 3, 0});
  const Ids target({3, 4}, {5, 3, 0, 0, 8, 7, 4, 3, 6, 5, 3, 0});
  const Fixture fixture("translators.safetensors", name);

  for (bool reference : {false, true}) {
    CAPTURE(name, reference);
    const UseReference twins(reference);
    const auto model = make_seq2seq(config);
    fixture.load(*model);
    CHECK(agree(where(unsqueeze(target != pad_token, 2), model->logits(source, target), 0),
                fixture["logits"]));

    Adam optimizer(model->parameters(), {.rate = 0.01F, .epsilon = 1e-3F});
    std::vector<float> losses(10);
    for (float& value : losses) {
      optimizer.zero_grad();
      const Loss loss = model->loss(source, target, {.smoothing = 0.1F});
      loss.backward();
      optimizer.step();
      value = loss.item();
    }
    CHECK(agree(Tensor(losses), fixture["losses"]));
    for (const NamedTensor& parameter : model->named_parameters()) {
      CAPTURE(parameter.name);
      CHECK(agree(parameter.tensor, fixture["trained/" + parameter.name], 2e-5F));
    }
  }
}

}  // namespace

TEST_CASE("the translator without attention trains as in PyTorch") {
  check_translator("rnn", {.architecture = Architecture::rnn});
}

TEST_CASE("the attention translator trains as in PyTorch") {
  check_translator("attention_gru", {});
  check_translator(
      "attention_lstm",
      {.encoder_layers = 2, .decoder_layers = 2, .tie_embeddings = false, .cell = CellType::lstm});
  check_translator("attention_sum", {.score = AttentionScore::general, .merge = Merge::sum});
  check_translator("attention_dense", {.score = AttentionScore::dot, .merge = Merge::dense});
}

TEST_CASE("the pre-attention translator trains as in PyTorch") {
  check_translator("pre_attention",
                   {.architecture = Architecture::pre_attention, .cell = CellType::lstm});
}

TEST_CASE("the Transformer trains as in PyTorch") {
  check_translator(
      "transformer",
      {.architecture = Architecture::transformer, .encoder_layers = 2, .decoder_layers = 2});
  check_translator(
      "transformer_pre_norm",
      {.architecture = Architecture::transformer, .tie_embeddings = false, .pre_norm = true});
}
