#pragma once

#include <memory>
#include <optional>
#include <string>

#include "datasets/text/text_file.hpp"

namespace heed::cli {

// The lines of a chat, from standard input. On a terminal each has a prompt, and libedit gives it
// line editing and a history. There, Ctrl-C discards the line that is being typed.
class ChatInput {
 public:
  explicit ChatInput(const TextOptions& options);
  ~ChatInput();

  // As in LineReader.
  std::optional<std::string> next();
  int line_number() const;

  bool is_typed() const { return is_typed_; }

 private:
  class Editor;

  bool is_typed_;
  LineReader reader_;
  std::unique_ptr<Editor> editor_;  // in place of the reader, if there is one
  int edited_lines_ = 0;
};

}  // namespace heed::cli
