#include "cli/chat_input.hpp"

#include <histedit.h>
#include <langinfo.h>
#include <unistd.h>

#include <clocale>
#include <cstdio>
#include <new>
#include <string_view>

#include "cli/terminal.hpp"

namespace heed::cli {
namespace {

char* chat_prompt(EditLine* /*editor*/) {
  static std::string prompt = "> ";
  return prompt.data();
}

// libedit decodes keys by the locale. heed's input is UTF-8 whatever the environment says.
bool use_utf8_locale() {
  for (const char* name : {"", "C.UTF-8", "en_US.UTF-8"}) {
    if (std::setlocale(LC_CTYPE, name) != nullptr &&
        std::string_view(nl_langinfo(CODESET)) == "UTF-8") {
      return true;
    }
  }
  return false;
}

}  // namespace

// It draws on standard error, which leaves standard output to the replies.
class ChatInput::Editor {
 public:
  Editor() {
    if (!history_ || !editor_) throw std::bad_alloc();
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, 1000);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_PROMPT, chat_prompt);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);  // it restores the terminal, then passes the signal on
  }

  std::optional<std::string> next() {
    while (true) {
      const CtrlC ctrl_c;
      int count = 0;
      const char* typed = el_gets(editor_.get(), &count);
      if (typed == nullptr) {
        std::fputs("\n", stderr);
        if (CtrlC::pressed()) continue;
        return {};
      }
      std::string line = typed;
      if (line.ends_with('\n')) line.pop_back();
      if (HistEvent event; !line.empty()) history(history_.get(), &event, H_ENTER, line.c_str());
      return line;
    }
  }

 private:
  std::unique_ptr<History, void (*)(History*)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{el_init("heed", stdin, stderr, stderr),
                                                         el_end};
};

ChatInput::ChatInput(const TextOptions& options)
    : is_typed_(isatty(STDIN_FILENO) == 1), reader_(LineReader::standard_input(options)) {
  if (is_typed_ && isatty(STDERR_FILENO) == 1 && options.encoding.empty() && use_utf8_locale()) {
    editor_ = std::make_unique<Editor>();
  }
}

ChatInput::~ChatInput() = default;

std::optional<std::string> ChatInput::next() {
  if (editor_) {
    ++edited_lines_;
    return editor_->next();
  }
  if (is_typed_) std::fputs(chat_prompt(nullptr), stderr);
  std::optional<std::string> line = reader_.next();
  if (is_typed_ && !line) std::fputs("\n", stderr);
  return line;
}

int ChatInput::line_number() const { return editor_ ? edited_lines_ : reader_.line_number(); }

}  // namespace heed::cli
