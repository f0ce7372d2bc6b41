#include "autograd/profile.hpp"
#include "cli/commands.hpp"
#include "cli/recipe_flags.hpp"
#include "datasets/dialogue.hpp"
#include "models/translation/config_file.hpp"

namespace heed::cli {
namespace {

struct TrainArguments {
  std::string model, out, init;
  std::vector<std::string> train, valid;
  CorpusOptions corpus;
  int context = DialogueOptions{}.context;
  std::string replies = "all";
  bool dialogue = false, resume = false, profile = false;
  std::uint64_t seed = TrainingOptions{}.seed;
};

// Gives each key's value to the flag of that name, unless the command line has set that flag or one
// that excludes it. CLI11's own set_config() serves only a program's top level.
void read_config_file(CLI::App& command, const std::string& path) {
  const std::vector<CLI::Option*> typed =
      command.get_options([](CLI::Option* option) { return !option->empty(); });

  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_file(path)) {
    if (item.name == "++" || item.name == "--") continue;  // a [section] opens or closes
    std::string name = item.name;
    std::replace(name.begin(), name.end(), '_', '-');
    CLI::Option* option = command.get_option_no_throw("--" + name);
    const bool is_ours = item.parents.empty() || item.parents == std::vector{command.get_name()};
    if (option == nullptr || !option->get_configurable() || !is_ours) {
      throw CLI::ValidationError(fmt::format("{}: unknown key {}", path, item.fullname()));
    }
    const auto overrides = [&](CLI::Option* other) {
      return other == option || option->get_excludes().contains(other);
    };
    if (std::any_of(typed.begin(), typed.end(), overrides)) continue;
    if (!option->empty() || item.inputs.empty()) {
      throw CLI::ValidationError(fmt::format("{}: {} needs exactly one value", path, item.name));
    }
    const bool is_switch = option->get_expected_min() == 0;
    for (const std::string& value : item.inputs) {
      option->add_result(is_switch ? option->get_flag_value(name, value) : value);
    }
  }
}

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

Corpus read_pairs(const std::vector<std::string>& files, const TrainArguments& arguments) {
  if (!arguments.dialogue) return read_corpus({files.begin(), files.end()}, arguments.corpus);
  if (files.size() != 1) {
    throw CLI::ValidationError("--dialogue reads one file, but two were given");
  }
  return dialogue_corpus(
      read_dialogues(files[0], {arguments.corpus.encoding}),
      {arguments.context, arguments.replies == "all" ? Replies::all : Replies::alternate});
}

void run_train(const TrainArguments& arguments, const RecipeFlags& flags) {
  if (arguments.out.empty()) throw CLI::ValidationError("--out needs a folder's name");
  const Architecture architecture = architecture_of(arguments);
  flags.check(architecture, !arguments.init.empty());

  const Corpus corpus = read_pairs(arguments.train, arguments);
  TranslatorRecipe recipe = arguments.init.empty() ? translator_defaults(architecture, corpus)
                                                   : fine_tuning_defaults(arguments.init, corpus);
  flags.apply(recipe);
  if (!arguments.valid.empty()) {
    Corpus valid = read_pairs(arguments.valid, arguments);
    for (const auto& [reason, count] : valid.skipped) {
      if (is_first_process()) {
        fmt::print(stderr, "skipped {} validation pairs: {}\n", count, reason);
      }
    }
    recipe.valid = std::move(valid.pairs);
  }
  recipe.training.seed = arguments.seed;
  recipe.training.folder = arguments.out;
  recipe.training.resume = arguments.resume;
  recipe.training.progress = true;
  recipe.training.catch_interrupt = true;

  std::optional<Profile> profile;
  if (arguments.profile) profile.emplace();
  const TrainedTranslator result = train_translator(corpus, recipe);
  if (!is_first_process()) return;
  if (profile) fmt::print(stderr, "{}", profile->table());
  const TrainingResult& run = result.training;
  if (run.ending == TrainingEnd::interrupted) {
    detail::fail("interrupted and saved at step {} of {}; add --resume to continue", run.steps,
                 run.planned_steps);
  }
  std::string kept = run.kept_steps.size() == 1 ? "the weights of step" : "the mean of steps";
  for (const int step : run.kept_steps) kept += fmt::format(" {}", step);
  fmt::print("trained for {} steps in {:.1f} seconds; {} holds {}\n", run.steps, run.seconds,
             arguments.out, kept);
  if (result.bleu && result.chrf) {
    fmt::print("validation BLEU: {:.2f}  chrF: {:.2f}\n", *result.bleu, *result.chrf);
  }
}

}  // namespace

void add_train_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("train", "Train a translator on sentence pairs, or a chatbot");
  command.footer(
      "Whatever is not given has a default that suits the size of the corpus.\n\n"
      "Example:\n"
      "  heed train --model transformer --train train.en train.de --out model --minutes 10");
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
  command.add_option("--model", arguments->model, "The kind of model; required without --init")
      ->check(one_of(detail::architecture_names()))
      ->type_name("");
  command
      .add_option("--train", arguments->train,
                  "Two files aligned line by line, or one TSV, CSV or JSON Lines file")
      ->type_name("FILE")
      ->expected(1, 2)
      ->required();
  command.add_option("--valid", arguments->valid, "The same for validation; by default, held out")
      ->type_name("FILE")
      ->expected(1, 2);
  command.add_option("--out", arguments->out, "The folder for the model and its checkpoint")
      ->type_name("DIR")
      ->required();
  command
      .add_option("--columns", arguments->corpus.columns, "Source and target, by number or name")
      ->type_name("A,B")
      ->delimiter(',')
      ->expected(2);
  command.add_option("--encoding", arguments->corpus.encoding, "Of the files, if not UTF-8")
      ->type_name("NAME");
  CLI::Option* dialogue =
      command
          .add_flag("--dialogue", arguments->dialogue,
                    "The files have one turn a line, and blank lines between dialogues")
          ->excludes("--columns");
  command.add_option("--context", arguments->context, "How many earlier turns a reply sees")
      ->capture_default_str()
      ->check(CLI::Range(1, max_context_turns))
      ->needs(dialogue);
  command.add_option("--replies", arguments->replies, "Learn all turns, or the second speaker's")
      ->capture_default_str()
      ->check(CLI::IsMember({"all", "alternate"}))
      ->needs(dialogue);
  command.add_flag("--resume", arguments->resume, "Continue the same command's run");
  command.add_option("--init", arguments->init, "Fine-tune this model")->type_name("DIR");
  command.add_flag("--profile", arguments->profile, "Print each operation's time at the end");
  add_seed_option(command, arguments->seed);
  add_threads_option(command);

  const auto flags = std::make_shared<const RecipeFlags>(command);
  command.callback([arguments, flags] { run_train(*arguments, *flags); });
}

}  // namespace heed::cli
