#include <algorithm>
#include <csignal>
#include <cstdio>

#include "autograd/profile.hpp"
#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/corpus_flags.hpp"
#include "cli/option_flags.hpp"
#include "cli/precision_flag.hpp"
#include "cli/recipe_flags.hpp"
#include "cli/train_output.hpp"
#include "datasets/dialogue.hpp"
#include "datasets/option_name.hpp"
#include "datasets/text/whole_text.hpp"
#include "models/translation/config_file.hpp"
#include "training/progress.hpp"

namespace heed::cli {
namespace {

struct TrainArguments {
  std::string model, out, init, text;
  std::vector<std::string> train, valid;
  CorpusOptions corpus;
  int context = DialogueOptions{}.context;
  std::string replies = "all";
  bool dialogue = false, resume = false, profile = false;
  std::uint64_t seed = TrainingOptions{}.seed;
};

Architecture architecture_of(const TrainArguments& arguments) {
  if (arguments.init.empty()) {
    if (arguments.model.empty()) throw CLI::RequiredError("--model");
    return chosen(detail::architecture_names(), arguments.model);
  }
  const Architecture loaded = detail::read_translator_files(arguments.init).config.architecture;
  if (!arguments.model.empty() && arguments.model != to_string(loaded)) {
    throw CLI::ValidationError(fmt::format("--model is {}, but the model in {} is {}",
                                           arguments.model, arguments.init, to_string(loaded)));
  }
  return loaded;
}

void check_standard_input(const TrainArguments& arguments) {
  const auto uses = std::ranges::count(arguments.train, "-") +
                    std::ranges::count(arguments.valid, "-") + (arguments.text == "-" ? 1 : 0);
  if (uses > 1) throw CLI::ValidationError("only one file can be -, standard input");
  if (uses > 0 && process_count() > 1) {
    throw CLI::ValidationError(
        "several processes cannot all read standard input; give them a file");
  }
}

Corpus read_pairs(const std::vector<std::string>& files, const TrainArguments& arguments) {
  const std::vector<std::filesystem::path> paths(files.begin(), files.end());
  if (!arguments.dialogue) return read_corpus(paths, arguments.corpus);
  return detail::read_dialogue_corpus(
      paths, arguments.corpus,
      {arguments.context, arguments.replies == "all" ? Replies::all : Replies::alternate});
}

std::vector<TextPair> read_validation_pairs(const TrainArguments& arguments) {
  Corpus valid = read_pairs(arguments.valid, arguments);
  detail::Progress progress(true);
  for (const std::string& note : valid.notes) progress.line(note);
  for (const auto& [reason, count] : valid.skipped) {
    progress.line(fmt::format("skipped {} validation pairs: {}", count, reason));
  }
  return std::move(valid.pairs);
}

void set_run_options(TrainingOptions& options, const TrainArguments& arguments) {
  options.seed = arguments.seed;
  options.folder = arguments.out;
  options.resume = arguments.resume;
  options.progress = true;
  options.catch_interrupt = true;
}

// Does `train`, under a profile if one was asked for.
template <class Train>
auto profiled(const TrainArguments& arguments, const Train& train) {
  std::optional<Profile> profile;
  if (arguments.profile) profile.emplace();
  auto result = train();
  if (profile && is_first_process()) std::fputs(profile->table().c_str(), stderr);
  return result;
}

void train_on_pairs(const TrainArguments& arguments, const RecipeFlags& flags) {
  const detail::Stopwatch reading;
  if (!arguments.text.empty()) {
    throw CLI::ValidationError(
        arguments.init.empty()
            ? "--text is for --model llama; other models learn pairs from --train"
            : "--init fine-tunes only translators, from --train; --text trains a new --model "
              "llama");
  }
  const Architecture architecture = architecture_of(arguments);
  flags.check(architecture, !arguments.init.empty());
  check_standard_input(arguments);

  const Corpus corpus = read_pairs(arguments.train, arguments);
  TranslatorRecipe recipe = arguments.init.empty() ? translator_defaults(architecture, corpus)
                                                   : fine_tuning_defaults(arguments.init, corpus);
  flags.apply(recipe);
  if (!arguments.valid.empty()) recipe.valid = read_validation_pairs(arguments);
  recipe.other_seconds = reading.seconds();
  set_run_options(recipe.training, arguments);

  const TrainedTranslator result =
      profiled(arguments, [&] { return train_translator(corpus, recipe); });
  if (is_first_process()) report_run(result, arguments.out);
}

std::string read_text_to_learn(const std::string& file, const TrainArguments& arguments) {
  std::string text = read_whole_text(file, {.encoding = arguments.corpus.encoding});
  if (text.empty()) detail::fail("{} holds no text", file == "-" ? "standard input" : file);
  return text;
}

void train_on_text(const CLI::App& command, const TrainArguments& arguments,
                   const RecipeFlags& flags) {
  const detail::Stopwatch reading;
  if (!arguments.train.empty()) {
    throw CLI::ValidationError(
        "--train does not apply to the llama model, which learns from --text");
  }
  for (const char* name :
       {"--columns", "--delimiter", "--dialogue", "--format", "--header", "--init"}) {
    if (command.count(name) == 0) continue;
    throw CLI::ValidationError(fmt::format("{} does not apply to the llama model", name));
  }
  if (arguments.valid.size() > 1) throw CLI::ValidationError("with --text, --valid takes one file");
  flags.check_for_llama();
  check_standard_input(arguments);
  // A translator's context is a number of turns, and has a flag of its own.
  detail::respell_option = [](std::string_view name) {
    return name == ".model.context" ? std::string("--context-tokens") : flag_of_option(name);
  };

  const std::string text = read_text_to_learn(arguments.text, arguments);
  GeneratorRecipe unbudgeted = generator_defaults(text);
  flags.apply(unbudgeted);
  GeneratorRecipe recipe = generator_defaults(text, unbudgeted.training.minutes);
  flags.apply(recipe);
  if (!arguments.valid.empty()) recipe.valid = read_text_to_learn(arguments.valid[0], arguments);
  recipe.other_seconds = reading.seconds();
  set_run_options(recipe.training, arguments);

  const TrainedGenerator result =
      profiled(arguments, [&] { return train_generator(text, recipe); });
  if (is_first_process()) report_run(result, recipe, unbudgeted);
}

void run_train(const CLI::App& command, const TrainArguments& arguments, const RecipeFlags& flags) {
  std::signal(SIGPIPE, SIG_IGN);  // from the first line of progress to the last of the summary
  const bool is_llama = arguments.model == "llama";
  if (arguments.train.empty() && arguments.text.empty()) {
    throw CLI::RequiredError(is_llama ? "--text" : "--train");
  }
  if (command.count("--out") == 0) throw CLI::RequiredError("--out");
  if (arguments.out.empty()) throw CLI::ValidationError("--out needs a folder's name");
  if (command.count("--context") > 0 && !arguments.dialogue) {
    throw CLI::ValidationError(is_llama
                                   ? "--context counts a dialogue's turns; use --context-tokens"
                                   : "--context requires --dialogue");
  }
  if (is_llama) {
    train_on_text(command, arguments, flags);
  } else {
    train_on_pairs(arguments, flags);
  }
}

}  // namespace

void add_train_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand(
      "train", "Train a translator on sentence pairs, a chatbot, or a language model");
  command.footer(
      "Whatever is not given has a default that suits the size of the corpus.\n\n"
      "Example:\n"
      "  heed train --model transformer --train train.en train.de --out model --minutes 10\n"
      "  heed train --model llama --text plays.txt --out model --minutes 10");
  const auto arguments = std::make_shared<TrainArguments>();

  // CLI11 handles options in this order, so the file's values arrive before the others are read.
  command
      .add_option_function<std::string>(
          "--config", [&command](const std::string& path) { read_config_file(command, path); },
          "A TOML file of these flags, which the command line overrides")
      ->type_name("FILE")
      ->configurable(false);
// From 2.6, it would otherwise look for the required options first.
#if CLI11_VERSION_MAJOR > 2 || CLI11_VERSION_MINOR >= 6
  command.get_option("--config")->callback_priority(CLI::CallbackPriority::PreRequirementsCheck);
#endif
  auto models = detail::architecture_names();
  models.push_back({"llama", {}});  // which is no translator
  command.add_option("--model", arguments->model, "The kind of model; required without --init")
      ->check(one_of(models))
      ->type_name("");
  command
      .add_option(
          "--train", arguments->train,
          "Two files aligned line by line, or tables in TSV, CSV or JSON; - is standard input")
      ->type_name("FILE")
      ->expected(1, -1);
  command.add_option("--text", arguments->text, "For llama, in place of --train: any plain text")
      ->type_name("FILE");
  command.add_option("--valid", arguments->valid, "The same for validation; by default, held out")
      ->type_name("FILE")
      ->expected(1, -1);
  command
      .add_option("--out", arguments->out, "The folder for the model and its checkpoint; required")
      ->type_name("DIR");
  add_corpus_flags(command, arguments->corpus);
  CLI::Option* dialogue =
      command
          .add_flag("--dialogue", arguments->dialogue,
                    "The files hold dialogues: one turn a line, or JSON with messages")
          ->excludes("--columns");
  command
      .add_option("--context", arguments->context,
                  "With --dialogue, how many earlier turns a reply sees")
      ->capture_default_str()
      ->check(CLI::Range(1, max_context_turns));
  command.add_option("--replies", arguments->replies, "Learn all turns, or the second speaker's")
      ->capture_default_str()
      ->check(CLI::IsMember({"all", "alternate"}))
      ->needs(dialogue);
  command.add_flag("--resume", arguments->resume, "Continue the same command's run");
  command.add_option("--init", arguments->init, "Fine-tune this model")->type_name("DIR");
  command.add_flag("--profile", arguments->profile, "Print each operation's time at the end");
  add_seed_option(command, arguments->seed);
  add_precision_option(command);
  add_threads_option(command);

  const auto flags = std::make_shared<const RecipeFlags>(command);
  command.callback([&command, arguments, flags] { run_train(command, *arguments, *flags); });
}

}  // namespace heed::cli
