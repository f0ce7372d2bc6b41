#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/decoding_flags.hpp"
#include "cli/standard_output.hpp"
#include "models/lines.hpp"

namespace heed::cli {
namespace {

struct Chunk {
  std::vector<std::string> lines;
  std::exception_ptr failure;  // of the line after them
};

// Up to `most` lines, or fewer if they are very long. It ends before a line that cannot be
// translated, so that the output reaches up to that line.
Chunk read_chunk(LineReader& input, std::size_t most, const Translator& translator,
                 const TranslateOptions& options) {
  Chunk chunk;
  try {
    for (std::size_t bytes = 0; chunk.lines.size() < most && bytes < max_line_bytes;) {
      std::optional<std::string> line = input.next();
      if (!line) break;
      detail::encode_lines(translator.tokenizer(),
                           options.prefix.value_or(translator.config().prefix), {*line}, "line",
                           input.line_number());
      bytes += line->size();
      chunk.lines.push_back(std::move(*line));
    }
  } catch (const Error&) {
    chunk.failure = std::current_exception();
  }
  return chunk;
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
  const std::size_t most = line_by_line ? 1 : options.batch * (flags.attention ? 1 : 32);
  LineReader input = LineReader::standard_input(flags.text);
  while (true) {
    const auto [lines, failure] = read_chunk(input, most, translator, options);
    const std::vector<Translation> translations = translator.translate(lines, options);
    std::string output;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::int64_t line = options.first_line++;
      output += output_for(line, translations[i], rows);
      if (flags.attention) flags.attention->add(line, lines[i], translations[i]);
    }
    write_output(output);
    if (failure) std::rethrow_exception(failure);
    if (lines.empty()) break;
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
