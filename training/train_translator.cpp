#include "training/train_translator.hpp"

#include <sstream>

#include "autograd/ops.hpp"
#include "datasets/metrics/bleu.hpp"
#include "datasets/metrics/chrf.hpp"
#include "datasets/word_vectors.hpp"
#include "models/model_folder.hpp"
#include "models/translation/config_file.hpp"
#include "nn/init.hpp"
#include "training/progress.hpp"
#include "training/run_folder.hpp"
#include "training/seq2seq_task.hpp"
#include "training/translation_data.hpp"

namespace heed {
namespace detail {
namespace {

constexpr const char* held_out_file = "valid.tsv";

void check_recipe(const TranslatorRecipe& recipe) {
  const char* user = "train_translator";
  if (recipe.max_length < 1 || recipe.max_length > max_line_tokens) {
    fail("{}: max_length must be 1 to {}, got {}", user, max_line_tokens, recipe.max_length);
  }
  positive(recipe.batch_tokens, user, "batch_tokens");
  check_not_negative(recipe.hold_out, user, "hold_out");
  if (!recipe.vectors.empty() && !recipe.init.empty()) {
    fail("{}: word vectors would undo the model that init loads", user);
  }
  if (recipe.vectors.empty() && recipe.freeze_vectors) {
    fail("{}: freeze_vectors needs vectors", user);
  }

  if (!is_first_process()) return;
  check_options(recipe.training);
  const std::filesystem::path& folder = recipe.training.folder;
  if (folder.empty() || is_present(folder / checkpoint_file)) return;
  if (is_present(folder / weights_file) || is_present(folder / config_file)) {
    fail("{} already holds a model, which is never overwritten; choose another folder",
         folder.string());
  }
}

// Saves the held-out pairs. A user's own file of that name is never replaced.
void save_held_out(const std::filesystem::path& folder, const std::vector<TextPair>& pairs) {
  const std::filesystem::path path = folder / held_out_file;
  if (is_present(path) && read_corpus({path}).pairs != pairs) {
    fail("{} already exists and holds other pairs; remove it or choose another folder",
         path.string());
  }
  write_tsv(path, pairs);
}

void describe_corpus(const Corpus& corpus, Progress& progress) {
  int skipped = 0;
  std::string reasons;
  for (const auto& [reason, count] : corpus.skipped) {
    skipped += count;
    reasons += fmt::format("{} {} {}", reasons.empty() ? ":" : ",", count, reason);
  }
  progress.line(fmt::format("read {} pairs, skipped {}{}", corpus.pairs.size(), skipped, reasons));
  if (corpus.pairs.empty()) return;
  progress.line(fmt::format("example: {}  ->  {}", corpus.pairs[0].source, corpus.pairs[0].target));
}

// A translator expects its embeddings' rows to have a length of about 1.
void start_from_vectors(const Seq2Seq& model, const Tensor& table, bool freeze) {
  const Tensor scaled = table / sqrt(mean(sum(square(table), 1)) + 1e-30F);
  for (auto& [name, weight] : model.named_parameters()) {
    if (name.ends_with("_embedding.weight")) weight.copy_from(scaled);
    if (freeze && name == "source_embedding.weight") weight.set_requires_grad(false);
  }
}

void freeze_part(const Module& model, const std::string& part) {
  bool found = false;
  for (const auto& [name, weight] : parameters_with_aliases(model)) {
    if (!(name + '.').starts_with(part + '.')) continue;
    weight.set_requires_grad(false);
    found = true;
  }
  if (!found) {
    fail("--freeze: the model has no part called \"{}\"; `heed info` lists its weights", part);
  }
}

Translator starting_translator(const TranslatorRecipe& recipe, const Tokenizer& tokenizer,
                               Progress& progress) {
  TranslatorConfig config = recipe.model;
  config.vocab_size = tokenizer.size();
  if (recipe.attention) config.score = AttentionScore::custom;
  const Scoped<Random> seeded(default_random(), Random(recipe.training.seed));
  EmbeddingTable table;
  if (!recipe.vectors.empty()) {
    table = embedding_table(read_word_vectors(recipe.vectors), tokenizer);
    progress.line(
        fmt::format("{} of {} tokens have a word vector", table.found, config.vocab_size));
    config.embedding_size = table.values.size(1);
    if (recipe.freeze_vectors) config.tie_embeddings = false;
  }

  std::optional<BlankWeights> blank;  // there is no need to draw weights that will be replaced
  if (!recipe.init.empty()) blank.emplace(INT64_MAX, "");
  Translator translator(config, tokenizer, recipe.attention);
  if (table.found > 0) start_from_vectors(translator.model(), table.values, recipe.freeze_vectors);
  if (!recipe.init.empty()) load_translator_weights(config, translator.model(), recipe.init);
  for (const std::string& part : recipe.freeze) freeze_part(translator.model(), part);
  if (std::ranges::none_of(translator.model().parameters(), &Tensor::requires_grad)) {
    fail("--freeze leaves nothing to train");
  }
  return translator;
}

Metadata identity_of(const Translator& translator, const TranslatorRecipe& recipe) {
  std::string first_weights;
  if (!recipe.init.empty() || !recipe.vectors.empty()) {
    for (const Tensor& weight : translator.model().parameters()) {
      first_weights += checksum_of(
          {reinterpret_cast<const char*>(weight.data()), sizeof(float) * weight.numel()});
    }
  }
  std::string frozen = "none";
  for (const auto& [name, weight] : translator.model().named_parameters()) {
    if (!weight.requires_grad()) frozen = checksum_of(frozen.append(name));
  }
  std::string config, word;  // on one line
  for (std::istringstream json(config_to_json(translator.config())); json >> word;) config += word;

  Metadata identity = {{"tokenizer", checksum_of(translator.tokenizer().serialize())},
                       {"model", config},
                       {"frozen", frozen},
                       {"init", first_weights.empty() ? "none" : checksum_of(first_weights)},
                       {"criterion", std::to_string(static_cast<int>(recipe.criterion))}};
  if (learns_subwords(recipe)) identity["subwords"] = std::to_string(recipe.tokenizer.vocab_size);
  return identity;
}

struct GreedyScores {
  double bleu, chrf;
};

std::vector<std::string> greedy_outputs(const Translator& translator,
                                        const std::vector<TextPair>& pairs) {
  return texts_of(translator.translate(sources_of(pairs), {.beam = 1}));
}

GreedyScores greedy_scores(const Translator& translator, const std::vector<TextPair>& pairs) {
  const std::vector<std::string> hypotheses = greedy_outputs(translator, pairs);
  const std::vector<std::string> references = targets_of(pairs);
  return {corpus_bleu(hypotheses, {references}).score, corpus_chrf(hypotheses, {references}).score};
}

// The task takes the data's token pairs.
TrainingTask translation_task(const Translator& translator, TranslationData& data,
                              const TranslatorRecipe& recipe) {
  TrainingTask task = seq2seq_task(translator.model(), std::move(data.train), std::move(data.valid),
                                   {recipe.batch_tokens, recipe.loss, recipe.training.seed});
  if (recipe.criterion != Criterion::loss) {
    task.valid_score = [&] {
      const GreedyScores scores = greedy_scores(translator, data.valid_text);
      return recipe.criterion == Criterion::bleu ? scores.bleu : scores.chrf;
    };
  }
  if (!recipe.training.folder.empty()) task.save = [&] { translator.save(recipe.training.folder); };
  task.samples = [&] {
    const std::vector<std::string> outputs = greedy_outputs(translator, data.shown);
    std::vector<ReportSample> samples;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      samples.push_back({data.shown[i].source, outputs[i], data.shown[i].target});
    }
    return samples;
  };
  task.identity.merge(identity_of(translator, recipe));
  return task;
}

}  // namespace
}  // namespace detail

TrainedTranslator train_translator(const Corpus& corpus, const TranslatorRecipe& recipe) {
  const detail::Stopwatch preparing;
  detail::check_recipe(recipe);
  detail::Progress progress(recipe.training.progress);
  detail::describe_corpus(corpus, progress);

  detail::TranslationData data = detail::prepare_translation_data(corpus, recipe);
  if (data.valid.empty() && recipe.criterion != Criterion::loss) {
    detail::fail("train_translator: judging by BLEU or chrF needs validation pairs");
  }
  if (data.too_long > 0) {
    progress.line(
        fmt::format("skipped {} pairs longer than {} tokens", data.too_long, recipe.max_length));
  }
  TrainedTranslator result{
      .translator = detail::starting_translator(recipe, data.tokenizer, progress),
      .train_pairs = static_cast<int>(data.train.size()),
      .valid_pairs = static_cast<int>(data.valid.size()),
      .too_long = data.too_long};
  const Seq2Seq& model = result.translator.model();
  AdamW optimizer(model.parameters(), recipe.optimizer);

  const bool held_out = recipe.valid.empty() && !data.valid.empty();
  const std::filesystem::path& folder = recipe.training.folder;
  if (is_first_process() && !folder.empty() &&
      !detail::is_present(folder / detail::checkpoint_file)) {
    detail::create_folder(folder);
    if (held_out) detail::save_held_out(folder, data.valid_text);
    if (detail::learns_subwords(recipe)) data.tokenizer.save(folder / detail::subwords_file);
  }
  progress.line(fmt::format("training on {} pairs, validating on {}{}", result.train_pairs,
                            result.valid_pairs, held_out ? " held out" : ""));
  progress.line(fmt::format("{} with {} parameters and a vocabulary of {}",
                            to_string(recipe.model.architecture), model.parameter_count(),
                            data.tokenizer.size()));

  TrainingTask task = detail::translation_task(result.translator, data, recipe);
  task.other_seconds = preparing.seconds();
  result.training = train(model, optimizer, task, recipe.training);

  if (result.training.ending != TrainingEnd::interrupted && result.valid_pairs > 0 &&
      is_first_process()) {
    const detail::GreedyScores scores = detail::greedy_scores(result.translator, data.valid_text);
    result.bleu = scores.bleu;
    result.chrf = scores.chrf;
  }
  return result;
}

}  // namespace heed
