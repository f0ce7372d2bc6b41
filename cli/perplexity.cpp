#include "models/causal/perplexity.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>

#include "cli/commands.hpp"
#include "cli/course_language_model.hpp"
#include "cli/precision_flag.hpp"
#include "cli/standard_output.hpp"
#include "datasets/text/byte_stream.hpp"
#include "datasets/text/text_decoder.hpp"
#include "datasets/text/unicode.hpp"
#include "models/causal/generator.hpp"

namespace heed::cli {
namespace {

struct PerplexityFlags {
  std::string folder, file, encoding;
  int context = 0;
  bool json = false;
};

// The whole file with its line endings, which are scored too. Only a byte-order mark is dropped.
std::string read_scored_text(const PerplexityFlags& flags) {
  std::string text = detail::read_bytes(flags.file, 1 << 30);
  if (!flags.encoding.empty()) {
    detail::TextDecoder decoder(flags.encoding);
    text = decoder.decode(text);
    text += decoder.decode("");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::size_t number = 1;
  for (std::size_t first = 0, end = 0; first < text.size(); first = end + 1, ++number) {
    end = std::min(text.find('\n', first), text.size());
    if (!detail::is_utf8(std::string_view(text).substr(first, end - first))) {
      detail::fail("{}, line {}: not valid {}; name its encoding with --encoding", flags.file,
                   number, flags.encoding.empty() ? "UTF-8" : flags.encoding);
    }
  }
  return text;
}

TextScore score_file(const CLI::App& command, const PerplexityFlags& flags) {
  const std::string text = read_scored_text(flags);
  if (const auto model = load_course_language_model(flags.folder)) {
    return detail::score_windows(model->tokenizer().encode(text), model->tokenizer(), flags.context,
                                 model->context(),
                                 [&](const Ids& windows) { return model->text_loss(windows); });
  }
  const Generator generator = load_at_precision(command, flags.folder);
  return score_text(generator.model(), generator.tokenizer(), text, flags.context);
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
