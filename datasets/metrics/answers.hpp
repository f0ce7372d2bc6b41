#pragma once

#include <string>
#include <vector>

namespace heed {

// Each from 0 to 100.
struct AnswerScore {
  double exact_match = 0;
  double f1 = 0;  // of the words in common
};

// SQuAD's scores (Rajpurkar et al., 2016), each against the right answer that suits it best. They
// ignore case, ASCII punctuation and the words "a", "an" and "the".
AnswerScore score_answer(const std::string& answer, const std::vector<std::string>& right_answers);

}  // namespace heed
