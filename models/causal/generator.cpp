#include "models/causal/generator.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "autograd/packed_weight.hpp"
#include "datasets/text/unicode.hpp"
#include "models/causal/generation_attention.hpp"
#include "models/causal/text_stream.hpp"
#include "models/decoding/causal_frontier.hpp"

namespace heed {
namespace {

using Prompts = std::vector<std::vector<int>>;

std::string bytes_written(const Tokenizer& tokenizer, int token) {
  return token < tokenizer.size() ? tokenizer.bytes_of(token) : "";
}

// The text of one continuation, made a token at a time.
class WrittenText {
 public:
  WrittenText(const Tokenizer& tokenizer, const std::vector<std::string>& stops,
              std::function<void(std::string_view)> on_text = {})
      : tokenizer_(tokenizer), stream_(stops), on_text_(std::move(on_text)) {}

  void add(int token) {
    ++count_;
    emit(stream_.add(bytes_written(tokenizer_, token)));
  }
  // The whole text, given all its tokens, of which the first may have been added already.
  std::string finish(const std::vector<int>& tokens) {
    while (count_ < tokens.size()) add(tokens[count_]);
    emit(stream_.finish());
    return text_;
  }
  bool stopped() const { return stream_.stopped(); }

 private:
  void emit(const std::string& piece) {
    text_ += piece;
    if (on_text_ && !piece.empty()) on_text_(piece);
  }

  const Tokenizer& tokenizer_;
  detail::TextStream stream_;
  std::function<void(std::string_view)> on_text_;
  std::string text_;
  std::size_t count_ = 0;
};

// Only the last tokens matter, since those `before` had no stop string by themselves.
bool completes_stop_string(const Tokenizer& tokenizer, const std::vector<std::string>& stops,
                           const std::vector<int>& before, int token) {
  return std::ranges::any_of(stops, [&](const std::string& stop) {
    std::string tail;
    for (auto it = before.rbegin(); it != before.rend() && tail.size() < stop.size(); ++it) {
      tail.insert(0, bytes_written(tokenizer, *it));
    }
    return (tail + bytes_written(tokenizer, token)).find(stop) != std::string::npos;
  });
}

// These three take settled options.
ContinuationLimits limits_of(const GeneratorOptions& options) {
  return {options.max_length.value_or(0), options.min_length, options.stop_tokens,
          options.repetition_penalty.value_or(1), options.no_repeat.value_or(0)};
}

BeamOptions beam_options_of(const GeneratorOptions& options) {
  return {.beam = options.beam, .length_penalty = options.length_penalty};
}

// A prompt's draws are numbered by a hash of its tokens, so its place in a batch does not matter,
// and each turn of a conversation has draws of its own.
SamplingOptions sampling_options_of(const GeneratorOptions& options, const Prompts& prompts) {
  SamplingOptions sampling = {options.mbr == 0 ? 1 : options.mbr, options.temperature.value_or(1),
                              options.top_k.value_or(0), options.top_p.value_or(1), options.seed};
  for (const std::vector<int>& prompt : prompts) {
    std::uint64_t hash = 0;
    for (int token : prompt) hash = hash * 1000003 + static_cast<std::uint64_t>(token) + 1;
    sampling.line_numbers.push_back(static_cast<std::int64_t>(hash >> 1));
  }
  return sampling;
}

// The best hypothesis for each prompt, by the search that the options choose.
std::vector<Hypothesis> best_continuations(detail::CausalFrontier& frontier,
                                           const Tokenizer& tokenizer, const Prompts& prompts,
                                           const GeneratorOptions& options) {
  if (frontier.empty()) return std::vector<Hypothesis>(prompts.size(), {.cut = true});
  const auto lists = options.beam > 0 ? detail::search_by_beam(frontier, beam_options_of(options))
                                      : detail::search_by_sampling(
                                            frontier, sampling_options_of(options, prompts));
  const auto text_of = [&](const std::vector<int>& tokens) {
    return WrittenText(tokenizer, options.stop).finish(tokens);
  };
  std::vector<Hypothesis> best(lists.size());
  std::ranges::transform(lists, best.begin(), [&](const std::vector<Hypothesis>& list) {
    return options.mbr > 0 ? minimum_bayes_risk(list, text_of, options.mbr_options)[0] : list[0];
  });
  return best;
}

// One batch, with settled options.
std::vector<Generation> generate_together(const Generator& generator, const Prompts& prompts,
                                          const GeneratorOptions& options,
                                          detail::PromptCache* kept) {
  using Scores = detail::CausalFrontierOptions::Scores;
  using Ending = Generation::Ending;
  const Tokenizer& tokenizer = generator.tokenizer();
  const bool streams = options.on_text && options.beam <= 1 && options.mbr == 0;
  std::vector<WrittenText> texts(prompts.size(),
                                 {tokenizer, options.stop, streams ? options.on_text : nullptr});

  detail::CausalFrontierOptions hooks = {.scores = options.beam > 0  ? Scores::ranked
                                                   : options.mbr > 0 ? Scores::model
                                                                     : Scores::none,
                                         .copies = std::max(options.mbr, 1),
                                         .kept = kept,
                                         .interrupted = options.interrupted};
  hooks.stops = [&](const std::vector<int>& before, int token) {
    return completes_stop_string(tokenizer, options.stop, before, token);
  };
  if (streams) hooks.on_token = [&](int token) { texts[0].add(token); };
  detail::CausalFrontier frontier(generator.model(), prompts, limits_of(options), std::move(hooks));
  const std::vector<Hypothesis> best = best_continuations(frontier, tokenizer, prompts, options);

  std::vector<Generation> results(prompts.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::vector<int>& tokens = best[i].tokens;
    Generation& result =
        results[i] = {texts[i].finish(tokens), Ending::end_token, prompts[i], tokens};
    if (!best[i].cut) {
      if (texts[i].stopped()) result.ending = Ending::stop_string;
    } else if (std::ssize(tokens) == options.max_length) {
      result.ending = Ending::max_length;
    } else {
      const bool is_full =
          std::ssize(prompts[i]) + std::ssize(tokens) > generator.model().context();
      result.ending = is_full ? Ending::context : Ending::interrupted;
    }
    if (options.on_text && !streams && !result.text.empty()) options.on_text(result.text);
  }
  return results;
}

}  // namespace

GeneratorOptions detail::settled(GeneratorOptions options, const DecodingSettings& config,
                                 const DecodingSettings& fallback) {
  const auto fill = [](auto& option, const auto& value) {
    if (!option) option = value;
  };
  // Asking for top_k, top_p or samples overrules a config that is greedy.
  const bool wants_samples = options.top_k || options.top_p || options.mbr > 0;
  if (!wants_samples || config.temperature != 0.0F) fill(options.temperature, config.temperature);
  fill(options.top_k, config.top_k);
  fill(options.top_p, config.top_p);
  if (!options.temperature && !options.top_k && !options.top_p) {
    options.temperature = fallback.temperature;
    options.top_p = fallback.top_p;
  }
  fill(options.temperature, 1.0F);
  fill(options.top_k, 0);
  fill(options.top_p, 1.0F);
  fill(options.repetition_penalty, config.repetition_penalty.value_or(1));
  fill(options.no_repeat, config.no_repeat.value_or(0));
  fill(options.max_length,
       std::max(config.max_length.value_or(fallback.max_length.value_or(0)), options.min_length));

  check_limits(limits_of(options));
  check_options(sampling_options_of(options, {}));
  if (options.beam != 0) check_options(beam_options_of(options));
  if (options.beam > 0 && options.mbr > 0) fail("choose either beam or mbr");
  if (options.batch < 1) fail("batch must be at least 1, got {}", options.batch);
  for (const std::string& stop : options.stop) {
    if (stop.empty() || !is_utf8(stop)) fail("a stop string must be UTF-8, and not empty");
  }
  return options;
}

void detail::check_text_can_fit(const Generator& generator, std::string_view text,
                                const char* what) {
  if (!is_utf8(text)) fail("{} is not UTF-8", what);
  const std::size_t context = generator.model().context();
  if (text.size() <= 64 * context) return;  // tokenizing it is quick
  std::size_t longest = 0;
  for (int id = 0; id < generator.tokenizer().size(); ++id) {
    longest = std::max(longest, generator.tokenizer().bytes_of(id).size());
  }
  if (text.size() > longest * context) {
    fail("{} has {} bytes, and the model's context is {} tokens", what, text.size(), context);
  }
}

Generation detail::generate_with_cache(const Generator& generator, const std::vector<int>& prompt,
                                       const GeneratorOptions& options, PromptCache& kept) {
  return generate_together(generator, {prompt}, settled(options, generator.config().defaults),
                           &kept)[0];
}

Generator::Generator(std::unique_ptr<CausalModel> model, Tokenizer tokenizer,
                     GeneratorConfig config)
    : model_(std::move(model)), tokenizer_(std::move(tokenizer)), config_(std::move(config)) {
  if (!model_) detail::fail("Generator: the model is null");
  const int vocab = model_->output().weight.size(0);
  if (tokenizer_.size() > vocab) {
    detail::fail("the tokenizer does not fit the model: it has {} tokens, and the model has {}",
                 tokenizer_.size(), vocab);
  }
  detail::settled({}, config_.defaults);
  detail::keep_unpacked_if_large(model_->parameters());
}

std::vector<int> Generator::encode_prompt(std::string_view prompt) const {
  detail::check_text_can_fit(*this, prompt, "the prompt");
  std::vector<int> tokens = tokenizer_.leading_tokens();
  const std::vector<int> text = tokenizer_.encode(prompt);
  tokens.insert(tokens.end(), text.begin(), text.end());
  if (!tokens.empty()) return tokens;
  const std::optional<int> start = model_->token_ids.start;
  if (!start) detail::fail("the prompt is empty, and the model has no start token");
  return {*start};
}

Generation Generator::generate(std::string_view prompt, const GeneratorOptions& options) const {
  return generate_from_tokens(encode_prompt(prompt), options);
}

Generation Generator::generate_from_tokens(const std::vector<int>& prompt,
                                           const GeneratorOptions& options) const {
  return generate_together(*this, {prompt}, detail::settled(options, config_.defaults), nullptr)[0];
}

std::vector<Generation> Generator::generate_batch(const std::vector<std::string>& prompts,
                                                  const GeneratorOptions& options) const {
  const GeneratorOptions settled = detail::settled(options, config_.defaults);
  if (options.on_text && prompts.size() > 1) detail::fail("on_text takes only a single prompt");
  Prompts tokens(prompts.size());
  for (std::size_t i = 0; i < prompts.size(); ++i) {
    tokens[i] = encode_prompt(prompts[i]);
    if (std::ssize(tokens[i]) > model_->context()) {
      detail::fail("prompt {} has {} tokens, and the model's context is {}", i + 1,
                   tokens[i].size(), model_->context());
    }
  }

  // Prompts of similar length go together, so that little of a batch is padding.
  std::vector<std::size_t> order(prompts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return tokens[i].size(); });
  std::vector<Generation> results(prompts.size());
  for (std::size_t first = 0; first < order.size(); first += settled.batch) {
    Prompts batch(std::min<std::size_t>(settled.batch, order.size() - first));
    for (std::size_t i = 0; i < batch.size(); ++i) batch[i] = std::move(tokens[order[first + i]]);
    std::vector<Generation> generated = generate_together(*this, batch, settled, nullptr);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      results[order[first + i]] = std::move(generated[i]);
    }
  }
  return results;
}

AttentionExample Generator::attention(const Generation& generation) const {
  return detail::generation_attention(*this, generation, /*every_head=*/true);
}

}  // namespace heed
