#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/decoding_flags.hpp"
#include "cli/standard_output.hpp"

namespace heed::cli {
namespace {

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

// With `rows`, it writes rows of line number, score and text.
void run_translate(DecodingFlags& flags, bool rows) {
  const Translator translator = flags.load();
  TranslateOptions& options = flags.options;

  // A chunk of many batches lets lines of one length be searched together.
  const bool line_by_line = isatty(STDIN_FILENO) != 0 || options.batch == 1;
  const std::size_t chunk = line_by_line ? 1 : options.batch * (flags.attention ? 1 : 32);
  LineReader input = LineReader::standard_input(flags.text);
  for (auto lines = read_chunk(input, chunk); !lines.empty(); lines = read_chunk(input, chunk)) {
    const std::vector<Translation> translations = translator.translate(lines, options);
    std::string output;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::int64_t line = options.first_line++;
      output += output_for(line, translations[i], rows);
      if (flags.attention) flags.attention->add(line, lines[i], translations[i]);
    }
    write_output(output);
  }
  if (flags.attention) flags.attention->write();
}

}  // namespace

void add_translate_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("translate", "Translate standard input, line by line");
  command.footer("Example:\n  heed translate model --beam 5 < test.en > test.de");
  const auto flags = std::make_shared<DecodingFlags>(command);
  const CLI::Option* n_best = command
                                  .add_option("--n-best", flags->options.n_best,
                                              "Write this many rows of line, score and text")
                                  ->check(CLI::Range(1, max_hypotheses));
  command
      .add_option("--batch", flags->options.batch,
                  "Lines searched at once; 1 answers each line as it comes")
      ->capture_default_str()
      ->check(CLI::Range(1, 1 << 16));
  command.callback([flags, n_best] { run_translate(*flags, n_best->count() > 0); });
}

}  // namespace heed::cli
