#pragma once

#include <string>

#include "datasets/dialogue.hpp"
#include "models/translation/translator.hpp"

namespace heed {

// A talk with a translator, which must outlive it. One that was trained on dialogue sees as many
// turns as it did then. Any other answers each line by itself.
class Conversation {
 public:
  explicit Conversation(const Translator& translator, TranslateOptions options = {})
      : translator_(translator), options_(std::move(options)) {}
  explicit Conversation(Translator&&, TranslateOptions = {}) = delete;

  // The reply to `line`. A blank line has a blank reply, and starts the talk afresh. After an
  // error, such as for a line that is too long, the talk is as it was.
  Translation say(const std::string& line);

 private:
  const Translator& translator_;
  TranslateOptions options_;
  Dialogue turns_;  // those that the next reply may need
};

}  // namespace heed
