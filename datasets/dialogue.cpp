#include "datasets/dialogue.hpp"

#include <algorithm>

#include "autograd/error.hpp"
#include "datasets/text/unicode.hpp"

namespace heed {
namespace {

std::string plain_words(const std::string& turn) {
  std::u32string plain;
  for (char32_t c : detail::lower_case(detail::code_points(normalize_text(turn)))) {
    if (c == U'\'' || c == U'’') continue;
    plain += c == U'|' || detail::major_category(c) == 'P' || detail::is_space(c) ? U' ' : c;
  }
  const std::string words = normalize_text(detail::to_utf8(plain));
  return words.empty() ? "?" : words;  // a turn of nothing but punctuation is still a turn
}

}  // namespace

std::string dialogue_prompt(const Dialogue& turns, int context) {
  if (context < 1 || context > max_context_turns) {
    detail::fail("a dialogue's context must be 1 to {} turns, got {}", max_context_turns, context);
  }
  std::string prompt;
  for (auto turn = turns.rbegin(); turn != turns.rend() && context-- > 0; ++turn) {
    prompt += (prompt.empty() ? "" : " | ") + plain_words(*turn);
  }
  return prompt;
}

Corpus dialogue_corpus(const std::vector<Dialogue>& dialogues, const DialogueOptions& options) {
  Corpus corpus{.context = options.context};
  for (int d = 0; d < std::ssize(dialogues); ++d) {
    Dialogue so_far;
    for (const std::string& turn : dialogues[d]) {
      std::string reply = normalize_text(turn);
      if (reply.empty()) continue;
      if (options.replies == Replies::all ? !so_far.empty() : so_far.size() % 2 == 1) {
        corpus.pairs.push_back({dialogue_prompt(so_far, options.context), reply});
        corpus.groups.push_back(d);
      }
      so_far.push_back(std::move(reply));
    }
    if (so_far.size() == 1) ++corpus.skipped["no reply"];
  }
  return corpus;
}

}  // namespace heed
