#include "models/reading/span_reader.hpp"

#include <cmath>

#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "datasets/batching.hpp"

namespace heed {
namespace {

struct Span {
  int start = 0, end = 0;
  float log_probability = -HUGE_VALF;
};

// The likeliest start and end of row b that are in order, and not too far apart.
Span best_span(const Tensor& starts, const Tensor& ends, int b) {
  const int length = starts.size(1);
  const float *start = starts.data() + b * length, *end = ends.data() + b * length;
  Span best;
  for (int i = 0; i < length; ++i) {
    for (int j = i; j < std::min(i + max_answer_tokens, length); ++j) {
      if (start[i] + end[j] > best.log_probability) best = {i, j, start[i] + end[j]};
    }
  }
  return best;
}

int end_of_token(const Token& token) { return token.begin + static_cast<int>(token.text.size()); }

}  // namespace

std::pair<int, int> detail::answer_span(const std::vector<Token>& tokens,
                                        const PassageQuestion& example) {
  if (tokens.empty()) fail("the passage for \"{}\" is empty", example.question);
  if (example.answers.empty()) return {-1, -1};
  const std::string passage = normalize_text(example.passage), &answer = example.answers[0];
  const int begin = example.answer_begin, end = begin + static_cast<int>(answer.size());
  if (begin < 0 || begin >= std::ssize(passage) || normalize_text(answer).empty() ||
      passage.compare(begin, answer.size(), answer) != 0) {
    fail("the answer \"{}\" is not at byte {} of its passage", answer, begin);
  }
  const auto first = std::ranges::upper_bound(tokens, begin, {}, end_of_token);
  const auto after = std::ranges::lower_bound(tokens, end, {}, &Token::begin);
  return {first - tokens.begin(), after - tokens.begin() - 1};
}

SpanReader::Encoded SpanReader::encode(const PassageQuestion& example) const {
  const auto [start, end] = detail::answer_span(tokens_of(example.passage), example);
  return {ids_of(example.passage), ids_of(example.question), start, end};
}

SpanReader::SpanScores SpanReader::log_probabilities(const std::vector<Encoded>& batch) const {
  const Ids passage = pad_tokens(each(batch, &Encoded::passage));
  const SpanScores scores = read(passage, pad_tokens(each(batch, &Encoded::question)));
  const Mask real = passage != pad_token;
  return {log_softmax(scores.start, real), log_softmax(scores.end, real), scores.attention};
}

// -ln p(start) - ln p(end)
Loss SpanReader::loss(const std::vector<Encoded>& batch) const {
  const SpanScores scores = log_probabilities(batch);
  const Loss start = nll_loss(scores.start, Ids(each(batch, &Encoded::start)));
  const Loss end = nll_loss(scores.end, Ids(each(batch, &Encoded::end)));
  return {start.sum + end.sum, start.count};
}

int SpanReader::count_right(const std::vector<Encoded>& batch) const {
  const SpanScores scores = log_probabilities(batch);
  int right = 0;
  for (int b = 0; b < std::ssize(batch); ++b) {
    if (batch[b].start < 0) continue;
    const Span span = best_span(scores.start, scores.end, b);
    const auto words = batch[b].passage.begin();
    const auto is_same = [&](const int& a, const int& c) {
      return &a == &c || (a == c && a != unknown_token);
    };
    right += std::equal(words + span.start, words + span.end + 1, words + batch[b].start,
                        words + batch[b].end + 1, is_same)
                 ? 1
                 : 0;
  }
  return right;
}

Prediction SpanReader::predict(const std::string& passage, const std::string& question) const {
  const Inference inference;
  const SpanScores scores = log_probabilities({encode({passage, question})});
  const Span span = best_span(scores.start, scores.end, 0);
  const std::vector<Token> tokens = tokens_of(passage);
  const int begin = tokens[span.start].begin;

  const std::vector<std::string> words = words_of(passage), asked = words_of(question);
  const Tensor& to_passage = scores.attention.to_passage;
  return {normalize_text(passage).substr(begin, end_of_token(tokens[span.end]) - begin),
          std::exp(span.log_probability),
          {question,
           {attention_layer("answer", {"start", "end"}, words,
                            exp(concat({scores.start, scores.end}, 0))),
            attention_layer("passage to question", words, asked, scores.attention.to_question),
            attention_layer("question to passage",
                            to_passage.size(1) == 1 ? std::vector{question} : asked, words,
                            to_passage)}}};
}

AnswerScore SpanReader::score(const std::vector<PassageQuestion>& examples) const {
  if (examples.empty()) detail::fail("score: there are no examples");
  AnswerScore total;
  for (const PassageQuestion& example : examples) {
    const AnswerScore one =
        score_answer(predict(example.passage, example.question).answer, example.answers);
    total = {total.exact_match + one.exact_match, total.f1 + one.f1};
  }
  const auto count = static_cast<double>(examples.size());
  return {total.exact_match / count, total.f1 / count};
}

}  // namespace heed
