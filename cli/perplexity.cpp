#include "models/causal/perplexity.hpp"

#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/course_language_model.hpp"
#include "cli/precision_flag.hpp"
#include "cli/standard_output.hpp"
#include "datasets/text/whole_text.hpp"
#include "models/causal/generator.hpp"
#include "training/progress.hpp"

namespace heed::cli {
namespace {

struct PerplexityFlags {
  std::string folder, file, encoding;
  int context = 0;
  bool json = false;
};

using WindowLoss = std::function<Loss(const Ids&)>;

// A book takes many minutes, so this reports now and then how far it has come.
TextScore score_with_progress(const std::vector<int>& tokens, const Tokenizer& tokenizer,
                              int context, int model_context, const WindowLoss& loss_of) {
  constexpr double seconds_between_lines = 10;
  detail::Progress progress(true);
  detail::Stopwatch since_line;
  std::size_t done = 0;
  return detail::score_windows(tokens, tokenizer, context, model_context, [&](const Ids& windows) {
    if (since_line.seconds() >= seconds_between_lines) {
      progress.line(fmt::format("read {} of {} tokens", done, tokens.size()));
      since_line = {};
    }
    done += windows.numel();
    return loss_of(windows);
  });
}

TextScore score_file(const CLI::App& command, const PerplexityFlags& flags) {
  const std::string text = read_whole_text(flags.file, {.encoding = flags.encoding});
  if (const auto model = load_course_language_model(flags.folder)) {
    return score_with_progress(model->tokenizer().encode(text), model->tokenizer(), flags.context,
                               model->context(),
                               [&](const Ids& windows) { return model->text_loss(windows); });
  }
  const Generator generator = load_at_precision(command, flags.folder);
  return score_with_progress(generator.tokenizer().encode_plain(text), generator.tokenizer(),
                             flags.context, generator.model().context(),
                             [&](const Ids& windows) { return generator.model().loss(windows); });
}

void run_perplexity(const CLI::App& command, const PerplexityFlags& flags) {
  const TextScore score = score_file(command, flags);
  if (flags.json) {
    const auto number = [](double x) { return std::isfinite(x) ? fmt::format("{}", x) : "null"; };
    write_output(
        fmt::format("{{\"tokens\": {}, \"loss\": {}, \"perplexity\": {}, \"bits_per_byte\": {}}}\n",
                    score.tokens, number(score.loss()), number(score.perplexity()),
                    number(score.bits_per_byte())));
  } else {
    write_output(
        fmt::format("tokens: {}\nloss: {:.4f}\nperplexity: {:.2f}\nbits per byte: {:.4f}\n",
                    score.tokens, score.loss(), score.perplexity(), score.bits_per_byte()));
  }
}

}  // namespace

void add_perplexity_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("perplexity", "Measure how well a language model predicts a text");
  command.footer(
      "The text is cut into consecutive windows of --context tokens, and every token but a\n"
      "window's first is scored.\n\n"
      "Example:\n  heed perplexity downloads/gpt2 book.txt --context 512");
  const auto flags = std::make_shared<PerplexityFlags>();
  command.add_option("DIR", flags->folder, "A model folder")->required();
  command.add_option("FILE", flags->file, "Plain text, or - for standard input")->required();
  command
      .add_option("--context", flags->context, "Tokens in a window (default: the model's context)")
      ->check(CLI::Range(2, 1 << 30).description(""));
  command.add_flag("--json", flags->json, "Write one JSON object");
  command.add_option("--encoding", flags->encoding, "The text's encoding, if not UTF-8");
  add_precision_option(command);
  add_threads_option(command);
  command.callback([&command, flags] { run_perplexity(command, *flags); });
}

}  // namespace heed::cli
