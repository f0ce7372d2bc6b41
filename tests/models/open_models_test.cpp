// Every module and hook point of the library's own models can be read and replaced.

#include <set>

#include "autograd/gradients.hpp"
#include "models/classification/entailment_classifier.hpp"
#include "models/classification/hierarchical_classifier.hpp"
#include "models/classification/keyword_classifier.hpp"
#include "models/classification/sequence_classifier.hpp"
#include "models/decoding/beam.hpp"
#include "models/language/recurrent_language_model.hpp"
#include "models/language/transformer_language_model.hpp"
#include "models/pretrained/gpt2.hpp"
#include "models/pretrained/llama.hpp"
#include "models/reading/cloze_reader.hpp"
#include "models/reading/coattention_reader.hpp"
#include "models/reading/flow_reader.hpp"
#include "models/reading/memory_network.hpp"
#include "models/translation/config.hpp"
#include "models/vision/glimpse_classifier.hpp"
#include "nn/hooks.hpp"
#include "tests/support/tensors.hpp"

using namespace heed;
using namespace heed::testing;

namespace {

// Keeping every output leaves the result alone, and replacing any one of them changes it. The
// exceptions are a recurrent layer's outputs and final states, of which a model may use only some.
void check_open(const Module& model, const std::function<Tensor()>& run) {
  const NoGrad no_grad;
  // The small starting weights would leave some layers with an effect too faint to measure.
  for (const Tensor& p : model.parameters()) p.copy_from(randn(p.shape()) * 0.5F);
  const Tensor plain = run();
  const std::vector<std::string> names = module_names(model);
  {
    Hooks hooks(model);
    for (const std::string& name : names) hooks.keep(name);
    CHECK(agree(run(), plain, 1e-4F));
    for (const std::string& name : names) CHECK_NOTHROW(hooks.outputs(name));
  }
  const std::set<std::string> known(names.begin(), names.end());
  for (const std::string& name : names) {
    if (name.ends_with(".hidden") ||
        (name.ends_with(".cell") && known.contains(name.substr(0, name.size() - 4) + "hidden"))) {
      continue;
    }
    CAPTURE(name);
    Random random(1);
    const auto noisy = [&](const Tensor& y) { return y + 3 * rand(y.shape(), random); };
    Hooks hooks(model);
    hooks.replace(name, noisy);
    if (known.contains(name + ".hidden")) hooks.replace(name + ".hidden", noisy);
    CHECK(!agree(run(), plain, 1e-6F));
  }
}

template <class Model, class Example>
void check_open_on(const Model& model, const Example& example) {
  const std::vector batch{model.encode(example)};
  check_open(model, [&] {
    const Training training(1);  // the glimpses' baseline is used only in training
    return model.loss(batch).sum;
  });
}

std::unique_ptr<Seq2Seq> open_translator(Architecture architecture) {
  return make_seq2seq({.architecture = architecture,
                       .vocab_size = 9,
                       .embedding_size = 6,
                       .decoder_layers = 2,
                       .cell = CellType::lstm,
                       .hidden_size = 4,
                       .heads = 2,
                       .feed_forward_size = 8,
                       .head_key_size = 3});
}

const Ids open_source({2, 4}, {4, 5, 6, 3, 7, 3, 0, 0}), open_target({2, 3}, {8, 4, 3, 5, 3, 0});

}  // namespace

TEST_CASE("every module of every translator can be hooked") {
  using enum Architecture;
  for (const Architecture architecture : {rnn, rnn_attention, pre_attention, transformer, t5}) {
    CAPTURE(to_string(architecture));
    const auto model = open_translator(architecture);
    check_open(*model, [&] { return model->loss(open_source, open_target).sum; });

    // A search passes through the same modules and points, with its caches.
    Hooks hooks(*model);
    for (const std::string& name : module_names(*model)) hooks.keep(name);
    beam_search(*model, open_source, {2}, {.max_length = 3});
    for (const std::string& name : module_names(*model)) CHECK_NOTHROW(hooks.outputs(name));
  }
}

TEST_CASE("every module of the zoo can be hooked") {
  const std::vector<std::string> labels = {"no", "yes"};
  const Tokenizer words = Tokenizer::train({"the fox owl ran to barn pond where is"},
                                           {.kind = TokenKind::word, .lowercase = true});
  const LabelledText text{"the fox ran", "yes"};
  const Story story{{"The fox ran to the barn.", "The owl ran."}, "Where is the fox?", "barn", {0}};
  check_open_on(SequenceClassifier({labels, 4, 3, CellType::lstm, true, Pooling::attention}, words),
                text);
  check_open_on(KeywordClassifier({labels, 4, false}, words), text);
  check_open_on(HierarchicalClassifier({labels, 4, 3}, words),
                Document{{"the fox", "owl ran"}, "no"});
  check_open_on(EntailmentClassifier({labels, 4, 3, PairAttention::two_way}, words),
                SentencePair{"the fox ran", "the owl", "yes"});
  check_open_on(GlimpseClassifier({.labels = labels, .retina = {2, 2, 2}, .hidden_size = 8}),
                LabelledImage{rand({6, 8}), "yes"});
  check_open_on(CoattentionReader({4, 3}, words), as_span(story));
  check_open_on(FlowReader({4, 3}, words), as_span(story));
  check_open_on(ClozeReader({4, 3}, words), as_span(story));
  check_open_on(MemoryNetwork({.embedding_size = 4}, words), story);

  const RecurrentLanguageModel recurrent({4, 4, 6, 2}, words);
  check_open(recurrent, [&] { return recurrent.text_loss(open_source).sum; });
  const TransformerLanguageModel decoder({4, 4, 1, 2}, words);
  check_open(decoder, [&] { return decoder.text_loss(open_source).sum; });
}

TEST_CASE("every module of Llama and GPT-2 can be hooked") {
  const Llama llama({.vocab_size = 9,
                     .size = 8,
                     .layers = 1,
                     .heads = 2,
                     .key_value_heads = 1,
                     .variant = LlamaConfig::Variant::qwen3});
  check_open(llama, [&] { return llama.loss(open_source).sum; });
  const Gpt2 gpt2({.vocab_size = 9, .size = 8, .layers = 1, .heads = 2, .context = 4});
  check_open(gpt2, [&] { return gpt2.loss(open_source).sum; });
}

TEST_CASE("patching the encoder's output makes a translator read the other source") {
  const Ids other({2, 4}, {8, 7, 4, 3, 6, 3, 0, 0});
  for (const auto& [architecture, name] :
       {std::pair(Architecture::transformer, "encoder.layers.0"), {Architecture::t5, "encoder"}}) {
    const auto model = open_translator(architecture);
    Hooks hooks(*model);
    hooks.keep(name);
    const Tensor expected = model->logits(open_source, open_target), encoded = hooks.output(name);
    CHECK(!agree(model->logits(other, open_target), expected));
    hooks.replace(name, [&](const Tensor&) { return encoded.detach(); });
    CHECK(agree(model->logits(other, open_target), expected));
  }
}

TEST_CASE("attention times gradient is the slope of the loss as the weights are scaled") {
  for (const auto& site :
       {std::pair(Architecture::transformer, "decoder.layers.0.multihead_attn.weights"),
        {Architecture::t5, "decoder.block.1.layer.0.SelfAttention.weights"},
        {Architecture::rnn_attention, "attention.weights"}}) {
    const std::string name = site.second;
    CAPTURE(name);
    const auto model = open_translator(site.first);
    const auto loss_scaled_by = [&](float scale) {
      Hooks hooks(*model);
      hooks.replace(name, [&](const Tensor& weights) { return weights * scale; });
      return model->loss(open_source, open_target).sum.item();
    };
    const float slope = (loss_scaled_by(1.005F) - loss_scaled_by(0.995F)) / 0.01F;

    Hooks hooks(*model);
    hooks.keep(name);
    const Tensor loss = model->loss(open_source, open_target).sum;
    const std::vector<Tensor> weights = hooks.outputs(name);
    const float attributed = sum(joined(weights) * joined(gradients(loss, weights))).item();
    CHECK(std::abs(slope) > 0.01F);
    CHECK(attributed == Approx(slope).margin(2e-3));
  }
}

TEST_CASE("an error inside a translator names the layer") {
  const auto model = open_translator(Architecture::transformer);
  CHECK_THROWS_WITH(model->start(Ids({1, 1}, {99})), mentions("source_embedding: embedding: "));
  DecoderState state = model->start(open_source);
  state.memories[1].keys = zeros({2, 4, 5});
  CHECK_THROWS_WITH(model->step(Ids({4, 4}), state), mentions("decoder.layers.1.multihead_attn: "));
}
