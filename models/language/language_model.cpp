#include "models/language/language_model.hpp"

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "datasets/text/text_file.hpp"

namespace heed {
namespace {

Ids last_columns(const Ids& rows, int count) {
  return rows.size(1) > count ? narrow(rows, 1, -count, count) : rows;
}

}  // namespace

LanguageModel::LanguageModel(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {
  if (tokenizer_.special_tokens() != SpecialTokens{}) {
    detail::fail(
        "a LanguageModel needs a tokenizer from Tokenizer::train(), whose first four ids are pad, "
        "unknown, start and end; a CausalModel takes any tokenizer");
  }
}

Loss LanguageModel::text_loss(const Ids& rows) const {
  if (rows.rank() != 2 || rows.size(1) < 2 || rows.size(1) > context() + 1) {
    detail::fail("text_loss: expected rows [batch, 2 to {}], got {}", context() + 1, rows.shape());
  }
  const int time = rows.size(1) - 1;
  return cross_entropy(output(), features(narrow(rows, 1, 0, time)), narrow(rows, 1, 1, time),
                       {.ignore = pad_token});
}

double LanguageModel::mean_loss(const std::vector<int>& tokens) const {
  const int length = static_cast<int>(tokens.size());
  if (length < 2) detail::fail("mean_loss: a text needs two tokens or more, got {}", length);
  const Inference inference;
  double total = 0;
  std::vector<std::vector<int>> rows;
  for (int first = 0; first < length - 1; first += context()) {
    rows.emplace_back(tokens.begin() + first,
                      tokens.begin() + std::min(first + context() + 1, length));
    const bool is_last = first + context() >= length - 1;
    if (is_last || std::ssize(rows) * context() >= 2048) {
      total += text_loss(pad_tokens(std::exchange(rows, {}))).sum.item();
    }
  }
  return total / (length - 1);
}

// The state is the tokens in view: the last context() of them.
DecoderState LanguageModel::start(const Ids& source) const {
  if (source.rank() != 2 || source.size(1) < 2 ||
      std::ranges::count(source.values(), pad_token) > 0) {
    detail::fail("a language model's prompts must have one length, of one token or more");
  }
  const Ids prompts = narrow(source, 1, 0, source.size(1) - 1);  // without end_token
  return {.ids = {last_columns(prompts, context())}};
}

// With a cache, a step reads only its own token. Once the view is full it slides, which changes
// every token's position and what it sees, so from then on each step reads the whole view.
Tensor LanguageModel::step(const Ids& previous, DecoderState& state) const {
  Ids& view = state.ids[0];
  const Ids newest = state.position > 0 ? unsqueeze(previous, 1) : view;
  if (state.position > 0) view = concat({view, newest}, 1);
  if (view.size(1) > context()) {
    view = last_columns(view, context());
    if (state.cache.has_value()) state.tensors.clear();
    state.cache.reset();
  }
  const Tensor x = state.cache.has_value() ? features_from_state(newest, state) : features(view);
  return output()(select(x, 1, -1));
}

Tensor LanguageModel::features_from_state(const Ids& /*tokens*/, DecoderState& state) const {
  return features(state.ids[0]);
}

std::string LanguageModel::generate(const std::string& prompt,
                                    const GenerateOptions& options) const {
  if (options.tokens < 1 || options.tokens >= max_target_length) {
    detail::fail("generate: tokens must be from 1 to {}, got {}", max_target_length - 1,
                 options.tokens);
  }
  const int steps = options.tokens + 1;
  const auto samples =
      sampling_search(*this, pad_with_end({tokenizer_.encode(prompt)}),
                      {1, options.temperature, options.top_k, options.top_p, options.seed},
                      {.min_length = steps, .max_length = steps, .no_repeat = options.no_repeat});

  // Decoding trims, so a space before the first new token shows only when the prompt is there too.
  const std::vector<int>& written = samples[0][0].tokens;
  std::vector<int> whole = tokenizer_.encode(prompt);
  const std::string before = tokenizer_.decode(whole);
  whole.insert(whole.end(), written.begin(), written.end());
  const bool spaced = tokenizer_.decode(whole).starts_with(before + ' ');
  return fmt::format("{}{}", spaced ? " " : "", tokenizer_.decode(written));
}

AttentionExample LanguageModel::attention(const std::string& text) const {
  const Ids tokens = last_columns(pad_tokens({tokenizer_.encode(text)}), context());
  const std::vector<std::string> labels = tokenizer_.tokens(tokens.values());

  const Inference inference;
  AttentionRecorder recorder(*this);
  features(tokens);
  AttentionExample example{normalize_text(text)};
  for (const AttentionRecorder::Call& call : recorder.calls) {
    example.layers.push_back(attention_layer(call.layer, labels, labels, squeeze(call.weights, 0)));
  }
  return example;
}

}  // namespace heed
