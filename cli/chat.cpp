#include <unistd.h>

#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/chat_input.hpp"
#include "cli/chat_partner.hpp"
#include "cli/commands.hpp"
#include "cli/line_report.hpp"
#include "cli/standard_output.hpp"
#include "cli/terminal.hpp"

namespace heed::cli {
namespace {

struct ChatFlags {
  explicit ChatFlags(CLI::App& command) : decoding(command, DecodingFlags::Models::both) {}

  DecodingFlags decoding;
  ChatOptions options;
  bool json = false, show_attention = false;
};

// Text is written as it comes, and JSON when the reply is complete.
class ReplyWriter {
 public:
  explicit ReplyWriter(bool json) : json_(json) {}

  void add(std::string_view piece) {
    if (json_) {
      text_ += piece;
    } else {
      write_model_text(piece);
    }
  }

  void end() {
    if (!json_) return write_model_text("\n");
    // JSON escapes only some of the characters that control a terminal, unless it is all ASCII.
    const bool ascii = isatty(STDOUT_FILENO) == 1;
    write_output(fmt::format("{{\"reply\": {}}}\n", nlohmann::json(text_).dump(-1, ' ', ascii)));
    text_.clear();
  }

 private:
  bool json_;
  std::string text_;
};

// With --json, standard output has only the replies.
void show_attention(const ChatPartner& partner, bool json) {
  std::string drawing;
  try {
    const AttentionMap map = partner.attention();
    drawing = map.weights.empty() ? "(no attention to show)\n"
                                  : drawn_for(json ? STDERR_FILENO : STDOUT_FILENO, map);
  } catch (const Error& error) {
    return write_note(error.what());
  }
  if (json) {
    std::fputs(drawing.c_str(), stderr);
  } else {
    write_output(drawing);
  }
}

std::unique_ptr<ChatPartner> load_partner(ChatFlags& flags, bool is_typed) {
  DecodingFlags& decoding = flags.decoding;
  if (detail::holds_causal_model(decoding.folder())) {
    decoding.refuse({"--prefix"}, "is only for translators");
    return generator_partner(decoding, flags.options);
  }
  std::unique_ptr<ChatPartner> partner = translator_partner(decoding, is_typed);
  decoding.refuse({"--system", "--template", "--stop", "--repetition-penalty"},
                  "is not for translators");
  return partner;
}

void run_chat(ChatFlags& flags) {
  const std::unique_ptr<ChatPartner> partner = load_partner(flags, isatty(STDIN_FILENO) == 1);
  ChatInput input(flags.decoding.text);
  if (input.is_typed()) {
    std::fputs(
        "/attention shows what the last reply looked at. An empty line starts afresh.\n"
        "Ctrl-C stops a reply. /quit or Ctrl-D ends.\n",
        stderr);
  }
  ReplyWriter writer(flags.json);
  LineReport report(flags.decoding.keep_going);
  const auto skip = [&](const Error& error) {
    if (input.is_typed()) return write_note(error.what());  // the user can simply try again
    report.skip(error);
    writer.end();
  };

  while (true) {
    std::optional<std::string> line;
    try {
      line = input.next();
    } catch (const LineReader::BadLine& error) {
      skip(error);
      continue;
    }
    const std::string command = line ? normalize_text(*line) : "";
    if (!line || command == "/quit") break;
    if (command == "/attention") {
      show_attention(*partner, flags.json);
      continue;
    }
    if (command.empty()) {
      partner->start_afresh();
      if (!flags.json) writer.end();
      continue;
    }
    try {
      partner->check(*line, input.line_number());
    } catch (const Error& error) {
      skip(error);
      continue;
    }
    const std::vector<std::string> notes = partner->reply(
        *line, input.line_number(), [&](std::string_view piece) { writer.add(piece); });
    writer.end();
    for (const std::string& note : notes) write_note(note);
    if (flags.show_attention) show_attention(*partner, flags.json);
  }
  report.finish();
  if (flags.decoding.attention) flags.decoding.attention->write();
}

}  // namespace

void add_chat_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("chat", "Talk with a language model or a translator");
  command.footer(
      "Each line gets one reply. The line /attention shows what the last reply looked at, an\n"
      "empty line starts afresh, and /quit ends. Ctrl-C stops a reply. By default a language\n"
      "model samples, as its folder says or with --temperature 0.3 --top-p 0.9, and a translator\n"
      "searches with --beam 5.\n\n"
      "Example:\n"
      "  heed chat downloads/smollm2-135m-instruct --system \"Answer in one sentence.\"\n"
      "  heed chat model --top-p 0.9 --no-repeat 3");
  const auto flags = std::make_shared<ChatFlags>(command);
  // CLI11 would read an empty text as no value.
  command.add_option_function<std::string>(
      "--system", [&system = flags->options.system](const std::string& text) { system = text; },
      "A language model's system prompt, in place of its own");
  command
      .add_option("--template", flags->options.chat_template,
                  "A language model's chat template, in place of its own")
      ->check(CLI::IsMember(ChatTemplate::names()));
  command.add_flag("--json", flags->json, R"(Write each reply as one line, {"reply": "..."})");
  command.add_flag("--show-attention", flags->show_attention, "Draw what each reply looked at");
  command.callback([flags] { run_chat(*flags); });
}

}  // namespace heed::cli
