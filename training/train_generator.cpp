#include "training/train_generator.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "datasets/option_name.hpp"
#include "datasets/text/unicode.hpp"
#include "models/io/memory_limit.hpp"
#include "training/causal_task.hpp"
#include "training/generator_identity.hpp"
#include "training/interrupt.hpp"
#include "training/recipe_run.hpp"
#include "training/run_folder.hpp"
#include "training/stop_point.hpp"

namespace heed {
namespace detail {
namespace {

constexpr std::size_t most_bytes_held_out = 256 << 10;
constexpr std::size_t most_bytes_encoded_silently = 10 << 20;  // a few seconds' work
constexpr const char* held_out_text_file = "valid.txt";
constexpr const char* byte_level_file = "tokenizer.json";
constexpr const char* end_of_text = "<|endoftext|>";
constexpr int fewest_byte_level_tokens = 257;  // the bytes, and the end of a text

void check_generator_recipe(std::string_view text, const GeneratorRecipe& recipe) {
  const char* user = "train_generator";
  if (text.empty()) fail("{}: the text is empty", user);
  if (!is_utf8(text) || !is_utf8(recipe.valid)) fail("{}: the text is not UTF-8", user);
  if (recipe.model.vocab_size < fewest_byte_level_tokens) {
    fail("{} must be at least {}, for every byte and an end token, got {}",
         option(".model.vocab_size"), fewest_byte_level_tokens, recipe.model.vocab_size);
  }
  positive(recipe.batch_tokens, user, "batch_tokens");
  check_not_negative(recipe.other_seconds, user, "other_seconds");
}

// Where the held-out end of the text begins, which is never inside a character.
std::size_t start_of_held_out(std::string_view text) {
  std::size_t start = text.size() - std::min((text.size() + 9) / 10, most_bytes_held_out);
  while (start > 0 && (static_cast<unsigned char>(text[start]) & 0xC0) == 0x80) --start;
  return start;
}

// A lower bound, so that a run that would fit is never refused. `tokens` are the text's.
void check_generator_fits(const LlamaConfig& config, const GeneratorRecipe& recipe, int tokens) {
  // The weights, their gradients, their momentum and a kept copy.
  const auto weights = static_cast<double>(parameter_count(config));
  check_memory(sizeof(float) * 4 * weights, fmt::format("training {:.0f} parameters", weights),
               fmt::format("lower {}, {} or {}", option(".model.size"), option(".model.layers"),
                           option(".model.feed_forward_size")));
  // A block keeps its two inputs before and after their norms, the attention's queries and context,
  // and the feed-forward layer's gate and value.
  const LlamaConfig c = completed(config);
  const int batch = std::min(std::max(recipe.batch_tokens / process_count(), c.context), tokens);
  const double of_token =
      c.layers * (4.0 * c.size + 2.0 * c.heads * c.head_size + 2.0 * c.feed_forward_size);
  check_memory(sizeof(float) * (weights + batch * of_token),
               fmt::format("training on a batch of {} tokens", batch),
               "lower " + option(batch > c.context ? ".batch_tokens" : ".model.context"));
}

// Generator::save() would refuse these too, but only after the first validation.
void check_generator_files_are_free(const std::filesystem::path& folder) {
  for (const char* name : {byte_level_file, "tokenizer_config.json", "generation_config.json",
                           "chat_template.jinja"}) {
    check_name_is_free(folder / name);
  }
}

Tokenizer byte_level_tokenizer(std::string_view text, const GeneratorRecipe& recipe,
                               Progress& progress) {
  if (const auto saved = tokenizer_to_resume(recipe.training, byte_level_file)) return *saved;
  progress.line(fmt::format("training the tokenizer on {} bytes", text.size()));
  return Tokenizer::train_byte_level({std::string(text)}, recipe.model.vocab_size, {end_of_text},
                                     tokenizer_progress(progress));
}

std::unique_ptr<Llama> starting_llama(const LlamaConfig& config, const Tokenizer& tokenizer,
                                      std::uint64_t seed) {
  const Scoped<Random> seeded(default_random(), Random(seed));
  auto model = std::make_unique<Llama>(config);
  // An empty prompt stands for the start of a line, which the model has seen, unlike the end token.
  model->token_ids.start = tokenizer.encode_plain("\n").at(0);
  if (const std::optional<int> end = tokenizer.find(end_of_text)) model->token_ids.end = {*end};
  return model;
}

Muon optimizer_for(const Llama& model, MuonOptions options) {
  for (const auto& [name, weight] : model.named_parameters()) {
    if (name.ends_with("embed_tokens.weight")) options.for_adamw.push_back(weight);
  }
  options.for_adamw.push_back(model.output().weight);
  return Muon(model.parameters(), options);
}

// For the report: how the model continues a few places in the validation text.
std::vector<ReportSample> sampled_continuations(const Generator& generator,
                                                const std::vector<int>& tokens) {
  constexpr int samples = 3, most_read = 24, most_written = 64;
  const int count = static_cast<int>(tokens.size()), context = generator.model().context();
  const int read = std::clamp(std::min(count, context) / 4, 1, most_read);
  const int written = std::min(context - read, most_written);
  const auto text_at = [&](int first, int length) {
    return generator.tokenizer().decode(
        {tokens.begin() + first, tokens.begin() + std::min(first + length, count)});
  };
  GeneratorOptions options{.max_length = written};
  options.interrupted = [] {
    stop_point();
    return false;
  };

  std::vector<ReportSample> shown;
  const int stride = std::max(count / samples, read + written);
  for (int first = 0; first + read <= count && std::ssize(shown) < samples; first += stride) {
    const std::vector<int> prompt(tokens.begin() + first, tokens.begin() + first + read);
    shown.push_back({text_at(first, read), generator.generate_from_tokens(prompt, options).text,
                     text_at(first + read, written)});
  }
  return shown;
}

}  // namespace
}  // namespace detail

TrainedGenerator train_generator(std::string_view text, const GeneratorRecipe& recipe) {
  using namespace detail;
  const Stopwatch spent;
  const TrainingOptions& options = recipe.training;
  check_generator_recipe(text, recipe);
  const bool is_new = examine_folder(options) == FolderHolds::nothing;

  const bool holds_out = recipe.valid.empty();
  const std::string_view learned = holds_out ? text.substr(0, start_of_held_out(text)) : text;
  const std::string_view valid = holds_out ? text.substr(learned.size()) : recipe.valid;
  if (learned.empty()) {
    fail("the text is too short: holding out its end leaves nothing to train on");
  }
  std::optional<DataFiles> files;
  if (const JointWork together; is_first_process() && !options.folder.empty()) {
    DataFiles::Contents contents;
    if (holds_out) contents[held_out_text_file] = valid;
    files.emplace(options.folder, std::move(contents));
    if (is_new) files->check();
    if (is_new) check_generator_files_are_free(options.folder);
  }
  // Sizes that no model can have are refused before the tokenizer is trained, which may take a
  // while.
  LlamaConfig config = recipe.model;
  config.vocab_size = fewest_byte_level_tokens;
  check_generator_fits(config, recipe, 0);

  Progress progress(options.progress);
  const Tokenizer tokenizer = byte_level_tokenizer(learned, recipe, progress);
  if (learned.size() > most_bytes_encoded_silently) progress.line("encoding the text");
  std::vector<int> tokens = tokenizer.encode_plain(learned);
  const std::vector<int> valid_tokens = tokenizer.encode_plain(valid);
  const int count = static_cast<int>(tokens.size()),
            valid_count = static_cast<int>(valid_tokens.size());
  if (std::min(count, valid_count) < 2) {
    fail("the text is too short: training and validation need two tokens each, and have {} and {}",
         count, valid_count);
  }
  config.vocab_size = tokenizer.size();
  check_generator_fits(config, recipe, count);

  std::unique_ptr<Llama> llama = starting_llama(config, tokenizer, options.seed);
  const Llama& model = *llama;
  TrainedGenerator result{.generator = {std::move(llama), tokenizer},
                          .train_tokens = count,
                          .valid_tokens = valid_count};
  progress.line(fmt::format("training on {} tokens, validating on {}{}", count, valid_count,
                            holds_out ? " held out from the end" : ""));
  progress.line(fmt::format("llama with {} parameters, a vocabulary of {} and a context of {}",
                            model.parameter_count(), tokenizer.size(), model.context()));

  TrainingTask task =
      causal_task_of_tokens(model, tokenizer, std::move(tokens), valid_tokens,
                            {.batch_tokens = recipe.batch_tokens, .seed = options.seed});
  if (!options.folder.empty()) task.save = [&] { result.generator.save(options.folder); };
  task.samples = [&] { return sampled_continuations(result.generator, valid_tokens); };
  task.identity.merge(generator_identity(model, tokenizer, recipe));
  task.other_seconds = recipe.other_seconds + spent.seconds();

  Muon optimizer = optimizer_for(model, recipe.optimizer);
  std::optional<InterruptWatch> watch;  // it outlasts the loop's own, to cover the closing score
  if (options.catch_interrupt) watch.emplace();
  result.training = run_recipe(model, optimizer, task, options,
                               {.chance_loss = std::log(tokenizer.size()),
                                .closing_validations = 1,
                                .options = generator_options(recipe),
                                .differences = generator_differences},
                               files);
  if (result.training.ending != TrainingEnd::interrupted && is_first_process()) {
    run_until([&] { return watch && watch->interrupted(); },
              [&] { result.score = score_tokens(model, tokenizer, valid_tokens, 0); });
  }
  return result;
}

}  // namespace heed
