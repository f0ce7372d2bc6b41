#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/text/text_file.hpp"

namespace heed {

// A question about some sentences.
struct Story {
  std::vector<std::string> sentences = {};
  std::string question = {};
  std::string answer = {};
  std::vector<int> support = {};  // the sentences that the answer rests on, from 0
};

// A question whose answer stands in a passage.
struct PassageQuestion {
  std::string passage = {};  // normalised
  std::string question = {};
  std::vector<std::string> answers = {};  // any of them is right
  int answer_begin = 0;                   // where the first stands, in bytes
};

// A bAbI task (Weston et al., 2015): one Story for each question, with the sentences before it.
std::vector<Story> read_babi(const std::filesystem::path& path, const TextOptions& options = {});

// SQuAD's JSON (Rajpurkar et al., 2016), of at most 256 MiB. SQuAD 2.0's unanswerable questions
// are an error.
std::vector<PassageQuestion> read_squad(const std::filesystem::path& path);

// The story as one passage. It is an error if no supporting sentence has the answer as a word.
PassageQuestion as_span(const Story& story);
// The same with a blank to fill: "Where is Mary?" becomes "Mary is in the _". Any other question
// gets the blank after it.
PassageQuestion as_cloze(const Story& story);

}  // namespace heed
