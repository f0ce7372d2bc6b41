#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/decoding_flags.hpp"
#include "cli/line_report.hpp"
#include "cli/terminal.hpp"

namespace heed::cli {
namespace {

// How much input is translated together.
struct ChunkSize {
  std::size_t lines, bytes;
  int patience_ms;  // how long to wait for a line that has not arrived
};

// A chunk of many batches lets lines of one length be searched together. --attention looks further
// ahead, and allows for a pipe's pauses, so that too much input is refused before the work.
ChunkSize chunk_size(const DecodingFlags& flags) {
  if (flags.attention) return {1 << 20, 16 << 20, 100};
  const std::size_t batch = flags.options.batch;
  return {batch == 1 ? 1 : 32 * batch, max_line_bytes, 0};
}

bool line_has_arrived(LineReader& input, int patience_ms) {
  for (pollfd more = {STDIN_FILENO, POLLIN, 0}; !input.ready();) {
    if (patience_ms == 0 || poll(&more, 1, patience_ms) <= 0) return false;
  }
  return true;
}

// The next line, or a blank one in place of a line that is skipped.
std::optional<std::string> next_source(LineReader& input, const Translator& translator,
                                       const DecodingFlags& flags, LineReport& report) {
  std::optional<std::string> line;
  try {
    line = input.next();
  } catch (const LineReader::BadLine& error) {
    report.skip(error);
    return "";
  }
  try {
    if (line) flags.check_length(translator, *line, input.line_number());
  } catch (const Error& error) {
    report.skip(error);
    return "";
  }
  return line;
}

struct Chunk {
  std::vector<std::string> lines;
  std::exception_ptr failure;  // of the line after them
};

// Waits for one line, and takes as many more as have arrived: the writer may be waiting for their
// answers. It ends before a line that fails, so that the output reaches up to that line.
Chunk read_chunk(LineReader& input, const Translator& translator, const DecodingFlags& flags,
                 LineReport& report) {
  const ChunkSize most = chunk_size(flags);
  Chunk chunk;
  try {
    std::size_t bytes = 0;
    do {
      std::optional<std::string> line = next_source(input, translator, flags, report);
      if (!line) break;
      bytes += line->size();
      chunk.lines.push_back(std::move(*line));
    } while (chunk.lines.size() < most.lines && bytes < most.bytes &&
             line_has_arrived(input, most.patience_ms));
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
  LineReader input = LineReader::standard_input(flags.text);
  LineReport report(flags.keep_going);
  while (true) {
    const auto [lines, failure] = read_chunk(input, translator, flags, report);
    if (flags.attention) flags.attention->check_room(translator, lines, options);
    const std::vector<Translation> translations = translator.translate(lines, options);
    std::string output;
    for (int i = 0; i < std::ssize(lines); ++i) {
      output += output_for(options.first_line + i, translations[i], rows);
      if (std::ranges::any_of(translations[i].n_best, &Candidate::cut)) {
        report.cut(options.first_line + i);
      }
    }
    write_model_text(output);
    if (failure) std::rethrow_exception(failure);
    if (lines.empty()) break;
    for (int i = 0; flags.attention && i < std::ssize(lines); ++i) {
      flags.attention->add(translator, options.first_line + i, lines[i], translations[i]);
    }
    options.first_line += std::ssize(lines);
  }
  report.finish();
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
  command.add_option("--batch", flags->options.batch, "The most lines searched at once")
      ->capture_default_str()
      ->check(CLI::Range(1, 1 << 16));
  command.callback([flags, n_best] { run_translate(*flags, n_best->count() > 0); });
}

}  // namespace heed::cli
