#include <unistd.h>

#include <map>
#include <memory>
#include <optional>

#include "cli/attention_file.hpp"
#include "cli/commands.hpp"
#include "cli/standard_output.hpp"
#include "datasets/text_file.hpp"
#include "models/translator.hpp"

namespace heed::cli {
namespace {

struct TranslateArguments {
  std::string folder, attention_file, utility = "chrf", weights = "equal";
  TranslateOptions options;
  TextOptions text;
  bool rows = false;  // of line number, score and text
};

const std::map<std::string, Utility>& mbr_utilities() {
  static const std::map<std::string, Utility> utilities = {
      {"chrf", chrf_utility}, {"bleu", bleu_utility}, {"rouge", rouge_utility}};
  return utilities;
}

// Fills in what the flags imply, and refuses what they contradict.
void settle_translate_flags(const CLI::App& command, TranslateArguments& arguments) {
  const auto given = [&](const char* flag) { return command.count(flag) > 0; };
  TranslateOptions& options = arguments.options;
  options.sample = options.sample || given("--temperature") || given("--top-k") || given("--top-p");
  options.mbr_utility = mbr_utilities().at(arguments.utility);
  options.mbr_weights = arguments.weights == "equal" ? MbrWeights::equal : MbrWeights::probability;
  options.attention = given("--attention");
  arguments.rows = given("--n-best");
  if (!given("--beam")) options.beam = std::max(options.beam, options.n_best);

  if (options.n_best > (options.mbr > 0 ? options.mbr : options.beam)) {
    throw CLI::ValidationError("--n-best", "must not be more than --beam or --mbr");
  }
  const std::filesystem::path extension =
      std::filesystem::path(arguments.attention_file).extension();
  if (options.attention && extension != ".svg" && extension != ".json") {
    throw CLI::ValidationError("--attention", "the file's name must end in .svg or .json");
  }
}

// Up to `most` lines, or fewer if they are very long.
std::vector<std::string> read_chunk(LineReader& input, std::size_t most) {
  std::vector<std::string> lines;
  for (std::size_t bytes = 0; lines.size() < most && bytes < max_line_bytes;) {
    std::optional<std::string> line = input.next();
    if (!line) break;
    bytes += line->size();
    lines.push_back(std::move(*line));
  }
  return lines;
}

std::string output_for(std::int64_t line, const Translation& translation, bool rows) {
  if (!rows) return translation.text + '\n';
  std::string text;
  for (const Candidate& candidate : translation.n_best) {
    text += fmt::format("{}\t{:.4f}\t{}\n", line, candidate.score, candidate.text);
  }
  return text;
}

void run_translate(const TranslateArguments& arguments) {
  const Translator translator = Translator::load(arguments.folder);
  TranslateOptions options = arguments.options;
  try {
    translator.translate({}, options);  // checks the options before any input is awaited
  } catch (const Error& error) {
    throw CLI::ValidationError(error.what());
  }
  std::optional<AttentionFile> attention;
  if (options.attention) {
    if (translator.config().architecture == Architecture::rnn) {
      detail::fail("--attention: {} is an rnn model, which has no attention", arguments.folder);
    }
    attention.emplace(arguments.attention_file);
  }

  // A chunk of many batches lets lines of one length be searched together.
  const bool line_by_line = isatty(STDIN_FILENO) != 0 || options.batch == 1;
  const std::size_t chunk = line_by_line ? 1 : options.batch * (attention ? 1 : 32);
  LineReader input = LineReader::standard_input(arguments.text);
  for (auto lines = read_chunk(input, chunk); !lines.empty(); lines = read_chunk(input, chunk)) {
    std::string output;
    for (const Translation& translation : translator.translate(lines, options)) {
      const std::int64_t line = options.first_line++;
      output += output_for(line, translation, arguments.rows);
      if (attention) attention->add(line, translation);
    }
    write_output(output);
  }
  if (attention) attention->write();
}

}  // namespace

void add_translate_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("translate", "Translate standard input, line by line");
  command.footer("Example:\n  heed translate model --beam 5 < test.en > test.de");
  const auto arguments = std::make_shared<TranslateArguments>();
  TranslateOptions& options = arguments->options;
  const CLI::Range width(1, max_hypotheses);
  const auto with_default = [&](const char* flag, auto& value, const char* help) {
    return command.add_option(flag, value, help)->capture_default_str();
  };

  command.add_option("DIR", arguments->folder, "A model folder")->required();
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
  with_default("--mbr-utility", arguments->utility, "How samples are compared")
      ->check(CLI::IsMember({"chrf", "bleu", "rouge"}))
      ->needs(mbr);
  with_default("--mbr-weights", arguments->weights, "How much each sample counts")
      ->check(CLI::IsMember({"equal", "probability"}))
      ->needs(mbr);
  command.add_option("--n-best", options.n_best, "Write this many rows of line, score and text")
      ->check(width);
  with_default("--min-length", options.min_length, "The fewest tokens, with the end token");
  command.add_option("--max-length", options.max_length,
                     "The most tokens (default: twice the source's, plus 10)");
  with_default("--batch", options.batch, "Lines searched at once; 1 answers each line as it comes")
      ->check(CLI::Range(1, 1 << 16));
  command.add_option("--attention", arguments->attention_file,
                     "Save attention weights to FILE.svg or FILE.json");
  command.add_option("--encoding", arguments->text.encoding, "The input's encoding, if not UTF-8");
  add_seed_option(command, options.seed);
  add_threads_option(command);

  command.callback([arguments, &command] {
    settle_translate_flags(command, *arguments);
    run_translate(*arguments);
  });
}

}  // namespace heed::cli
