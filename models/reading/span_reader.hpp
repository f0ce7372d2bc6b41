#pragma once

#include "datasets/metrics/answers.hpp"
#include "datasets/readers/questions.hpp"
#include "models/prediction.hpp"
#include "nn/losses.hpp"
#include "nn/zoo/coattention.hpp"

namespace heed {

// The longest answer that a SpanReader gives, in tokens.
inline constexpr int max_answer_tokens = 30;

// A model that answers a question with a stretch of a passage. To write one, override read().
class SpanReader : public TextModel {
 public:
  Prediction predict(const std::string& passage, const std::string& question) const;
  AnswerScore score(const std::vector<PassageQuestion>& examples) const;  // the means

  struct Encoded {
    std::vector<int> passage, question;
    int start = 0, end = 0;  // the answer's first and last token
  };
  Encoded encode(const PassageQuestion& example) const;
  Loss loss(const std::vector<Encoded>& batch) const;
  // An answer counts if it has the right tokens, wherever they stand.
  int count_right(const std::vector<Encoded>& batch) const;

 protected:
  using TextModel::TextModel;

  struct SpanScores {
    Tensor start, end;  // [B, P], logits of the answer's first and last token
    MutualAttention attention;
  };
  // passage [B, P] and question [B, Q], padded with pad_token.
  virtual SpanScores read(const Ids& passage, const Ids& question) const = 0;

 private:
  SpanScores log_probabilities(const std::vector<Encoded>& batch) const;
};

namespace detail {

// The first and last of a passage's tokens that its answer touches, or -1 and -1 if it has none.
std::pair<int, int> answer_span(const std::vector<Token>& tokens, const PassageQuestion& example);

}  // namespace detail
}  // namespace heed
