#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <string>

#include "cli/commands.hpp"
#include "cli/decoding_flags.hpp"
#include "cli/line_report.hpp"
#include "cli/standard_output.hpp"
#include "models/translation/attention_maps.hpp"
#include "models/translation/conversation.hpp"

namespace heed::cli {
namespace {

std::string drawn_attention(const Translator& translator, Translation reply) {
  detail::add_attention_maps(translator.model(), translator.tokenizer(), reply,
                             /*every_head=*/false);
  if (reply.alignment.weights.empty()) return "(no attention to show)\n";
  TerminalOptions terminal{.colour = isatty(STDOUT_FILENO) == 1};
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.width = size.ws_col;
  }
  return to_terminal(reply.alignment, terminal);
}

void run_chat(DecodingFlags& flags, bool always_show) {
  const Translator translator = flags.load();
  Conversation conversation(translator, flags.options);

  const bool typed = isatty(STDIN_FILENO) == 1;
  const auto tell = [&](const std::string& text) {
    if (typed) std::fputs(text.c_str(), stderr);
  };
  tell(
      "/attention shows what the last reply looked at. An empty line starts afresh. "
      "/quit or Ctrl-D ends.\n");
  LineReader input = LineReader::standard_input(flags.text);
  LineReport report(flags.keep_going);
  // Someone who is typing can simply try again.
  const auto skip = [&](const Error& error) {
    if (typed) return tell(fmt::format("{}\n", error.what()));
    report.skip(error);
    write_output("\n");
  };
  Translation reply;
  while (true) {
    tell("> ");
    std::optional<std::string> next;
    try {
      next = input.next();
    } catch (const LineReader::BadLine& error) {
      skip(error);
      continue;
    }
    if (!next) tell("\n");
    const std::string line = normalize_text(next.value_or("/quit"));
    if (line == "/quit") break;
    if (line == "/attention") {
      write_output(drawn_attention(translator, reply));
      continue;
    }
    try {
      const bool is_turn = translator.config().context > 0 && !line.empty();
      flags.check_length(translator, is_turn ? dialogue_prompt({line}, 1) : line,
                         input.line_number());
    } catch (const Error& error) {
      skip(error);
      continue;
    }
    reply = conversation.say(line);
    write_output(reply.text + '\n');
    if (reply.cut) report.cut(input.line_number());
    if (always_show && !line.empty()) write_output(drawn_attention(translator, reply));
    if (flags.attention) flags.attention->add(translator, input.line_number(), line, reply);
  }
  report.finish();
  if (flags.attention) flags.attention->write();
}

}  // namespace

void add_chat_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("chat", "Talk with a model");
  command.footer(
      "Each line gets one reply. The line /attention shows what the last reply looked at, an\n"
      "empty line starts afresh, and /quit ends.\n\n"
      "Example:\n  heed chat model --top-p 0.9 --no-repeat 3");
  const auto flags = std::make_shared<DecodingFlags>(command);
  const CLI::Option* show =
      command.add_flag("--show-attention")->description("Draw what each reply looked at");
  command.callback([flags, show] { run_chat(*flags, show->count() > 0); });
}

}  // namespace heed::cli
