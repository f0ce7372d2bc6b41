#pragma once

#include "optim/adam.hpp"
#include "training/text_task.hpp"
#include "tutorials/support/supervised.hpp"

// What the tutorials on language models share.

inline const char* const text_files = "Your own text; without --valid, its last tenth is held out";

struct RunningText {
  std::string train, valid;
};

// The reader's own text, or else `count` lines from make_line().
inline RunningText running_text(const Lesson& lesson, int count,
                                const std::function<std::string()>& make_line) {
  std::vector<std::string> lines;
  if (!lesson.test.empty()) throw heed::Error("this tutorial takes --valid, but not --test");
  if (lesson.files.empty()) {
    std::generate_n(std::back_inserter(lines), count, make_line);
  } else {
    lines = heed::read_lines(only_file(lesson.files), lesson.text());
  }
  RunningText text;
  for (const std::string& line : lines) text.train += line + '\n';
  if (lesson.valid.empty()) {
    const std::size_t cut = text.train.find('\n', text.train.size() / 10 * 9);
    if (cut == std::string::npos || cut + 3 >= text.train.size()) {
      throw heed::Error("there are too few lines to hold a tenth out");
    }
    return {text.train.substr(0, cut + 1), text.train.substr(cut + 1)};
  }
  for (const std::string& line : heed::read_lines(only_file(lesson.valid), lesson.text())) {
    text.valid += line + '\n';
  }
  return text;
}
