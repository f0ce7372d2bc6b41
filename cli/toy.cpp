#include "cli/commands.hpp"
#include "cli/standard_output.hpp"
#include "datasets/toy/chat.hpp"
#include "datasets/toy/translation.hpp"

namespace heed::cli {
namespace {

std::string toy_corpus_text(const std::string& name) {
  std::string text;
  if (name == "translation") {
    for (const TextPair& pair : toy_translation().train) {
      text += pair.source + '\t' + pair.target + '\n';
    }
    return text;
  }
  for (const Dialogue& dialogue : toy_chat().train) {
    if (!text.empty()) text += '\n';
    for (const std::string& turn : dialogue) text += turn + '\n';
  }
  return text;
}

}  // namespace

void add_toy_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("toy", "Print a bundled, model-written corpus");
  command.footer("Example:\n  heed toy translation > pairs.tsv");
  const CLI::Option* name =
      command.add_option("NAME", "English-German pairs as TSV, or everyday dialogues")
          ->check(CLI::IsMember({"translation", "chat"}))
          ->required();
  command.callback([name] { write_output(toy_corpus_text(name->as<std::string>())); });
}

}  // namespace heed::cli
