#include "cli/decoding_flags.hpp"

#include <algorithm>
#include <vector>

#include "cli/commands.hpp"
#include "models/translation/lines.hpp"

namespace heed::cli {

DecodingFlags::DecodingFlags(CLI::App& command) : command_(command) {
  const CLI::Range width(1, max_hypotheses);
  const auto with_default = [&](const char* flag, auto& value, const char* help) {
    return command.add_option(flag, value, help)->capture_default_str();
  };

  command.add_option("DIR", folder_, "A model folder")->required();
  const std::vector<CLI::Option*> beam_flags = {
      with_default("--beam", options.beam, "The beam's width; 1 is greedy")->check(width),
      with_default("--length-penalty", options.length_penalty,
                   "Rank by log-probability / length^this")};
  CLI::Option* mbr =
      command.add_option("--mbr", options.mbr, "Minimum Bayes risk over this many samples")
          ->check(width);
  for (CLI::Option* sampling_flag :
       {mbr, command.add_flag("--sample", options.sample, "Sample instead of searching"),
        with_default("--temperature", options.temperature,
                     "Sample at this temperature; 0 is greedy"),
        command.add_option("--top-k", options.top_k, "Sample among this many likeliest tokens"),
        command.add_option("--top-p", options.top_p, "Sample among this much probability")}) {
    for (CLI::Option* beam_flag : beam_flags) sampling_flag->excludes(beam_flag);
  }
  with_default("--mbr-utility", utility_, "How samples are compared")
      ->check(CLI::IsMember({"chrf", "bleu", "rouge"}))
      ->needs(mbr);
  with_default("--mbr-weights", weights_, "How much each sample counts")
      ->check(CLI::IsMember({"equal", "probability"}))
      ->needs(mbr);
  with_default("--min-length", options.min_length, "The fewest tokens, with the end token");
  command.add_option("--max-length", options.max_length,
                     "The most tokens (default: a limit that fits the model's training data)");
  command.add_option("--no-repeat", options.no_repeat,
                     "Never write the same run of this many tokens twice");
  command.add_option_function<std::string>(
      "--prefix", [this](const std::string& prefix) { options.prefix = prefix; },
      "Put before every line, such as \"translate English to German:\"");
  command.add_option("--attention", attention_path_,
                     "Save attention weights to FILE.html, FILE.svg or FILE.json");
  command.add_option("--encoding", text.encoding, "The input's encoding, if not UTF-8");
  command.add_flag("--keep-going", keep_going,
                   "Write a blank line for one that is too long or cannot be decoded, and go on");
  add_seed_option(command, options.seed);
  add_threads_option(command);
}

Translator DecodingFlags::load() {
  const auto given = [&](const char* flag) { return command_.count(flag) > 0; };
  options.sample = options.sample || given("--temperature") || given("--top-k") || given("--top-p");
  options.mbr_utility = utility_ == "chrf"   ? chrf_utility
                        : utility_ == "bleu" ? bleu_utility
                                             : rouge_utility;
  options.mbr_weights = weights_ == "equal" ? MbrWeights::equal : MbrWeights::probability;
  const bool drawing = given("--attention");
  if (!given("--beam")) options.beam = std::max(options.beam, options.n_best);
  if (options.n_best > (options.mbr > 0 ? options.mbr : options.beam)) {
    throw CLI::ValidationError("--n-best", "must not be more than --beam or --mbr");
  }
  const std::filesystem::path extension = std::filesystem::path(attention_path_).extension();
  if (drawing && extension != ".html" && extension != ".svg" && extension != ".json") {
    throw CLI::ValidationError("--attention", "the file's name must end in .html, .svg or .json");
  }

  Translator translator = Translator::load(folder_);
  try {
    translator.translate({}, options);  // checks the options before any input is awaited
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }
  if (drawing) {
    if (translator.config().architecture == Architecture::rnn) {
      detail::fail("--attention: {} is an rnn model, which has no attention", folder_);
    }
    attention.emplace(attention_path_, translator);
  }
  return translator;
}

void DecodingFlags::check_length(const Translator& translator, const std::string& source,
                                 std::int64_t number) const {
  detail::encode_lines(translator.tokenizer(), options.prefix.value_or(translator.config().prefix),
                       {source}, "line", number);
}

}  // namespace heed::cli
