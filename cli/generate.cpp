#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/course_language_model.hpp"
#include "cli/decoding_flags.hpp"
#include "cli/standard_input.hpp"
#include "cli/terminal.hpp"

namespace heed::cli {
namespace {

std::string prompt_text(const std::optional<std::string>& given) {
  constexpr std::size_t most_bytes = 64 << 20;  // far beyond any model's context
  return given ? *given : whole_standard_input(most_bytes);
}

// Such a model slides its context along the text, and never ends.
void generate_with_course_model(const LanguageModel& model, const DecodingFlags& flags,
                                const std::optional<std::string>& prompt) {
  flags.refuse({"--beam", "--length-penalty", "--mbr", "--min-length", "--repetition-penalty",
                "--stop", "--attention"},
               "is not for this kind of language model");
  const TranslateOptions& given = flags.options;
  GenerateOptions options = {.temperature = given.temperature,
                             .top_k = given.top_k,
                             .top_p = given.top_p,
                             .no_repeat = given.no_repeat,
                             .seed = given.seed};
  if (flags.given("--max-length")) options.tokens = given.max_length;
  write_model_text(model.generate(prompt_text(prompt), options) + '\n');
}

void run_generate(DecodingFlags& flags, const std::optional<std::string>& given_prompt) {
  if (const auto model = load_course_language_model(flags.folder())) {
    return generate_with_course_model(*model, flags, given_prompt);
  }
  const Generator generator = flags.load_generator(detail::text_fallback);
  const std::string prompt = prompt_text(given_prompt);
  const std::vector<int> tokens = generator.encode_prompt(prompt);
  GeneratorOptions options = flags.options_after(tokens);
  options.on_text = write_model_text;
  const Generation generation = generator.generate_from_tokens(tokens, options);
  write_model_text("\n");

  if (generation.ending == Generation::Ending::context) {
    write_note(fmt::format("the text stopped at the model's context of {} tokens",
                           generator.model().context()));
  } else if (generation.ending == Generation::Ending::max_length && !flags.given("--max-length")) {
    write_note(fmt::format("the text stopped at {} tokens; --max-length sets that limit",
                           generation.tokens.size()));
  }
  if (flags.attention) {
    flags.attention->add(generator, 1, prompt, generation);
    flags.attention->write();
  }
}

}  // namespace

void add_generate_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("generate", "Continue a text with a language model");
  command.footer(
      "It prints only the continuation. By default it samples up to 256 tokens, as the model's\n"
      "folder says or with --temperature 0.7 --top-p 0.9.\n\n"
      "Example:\n  heed generate downloads/gpt2 --prompt \"Once upon a time\" --max-length 50");
  const auto prompt = std::make_shared<std::optional<std::string>>();
  command.add_option_function<std::string>(
      "--prompt", [prompt](const std::string& text) { *prompt = text; },
      "The text to continue; by default, all of standard input");
  const auto flags = std::make_shared<DecodingFlags>(command, DecodingFlags::Models::generators);
  command.callback([flags, prompt] { run_generate(*flags, *prompt); });
}

}  // namespace heed::cli
