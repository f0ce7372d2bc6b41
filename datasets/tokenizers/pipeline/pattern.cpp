#include "datasets/tokenizers/pipeline/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"

namespace heed::detail::pipeline {
namespace {

constexpr std::size_t max_pattern_bytes = 4096;

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

bool is_ascii_alphanumeric(char c) {
  return is_ascii_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Rewrites an expression from Oniguruma's syntax in PCRE2's.
class PatternTranslator {
 public:
  explicit PatternTranslator(std::string_view expression) : whole_(expression), rest_(expression) {}

  std::string operator()() && {
    while (!rest_.empty()) {
      if (rest_[0] == '\\') {
        escape();
      } else if (in_class_) {
        // Only Oniguruma has classes within classes, and their intersections.
        if (rest_[0] == '[' || rest_.starts_with("&&")) refuse(2);
        in_class_ = rest_[0] != ']';
        copy(1);
      } else if (rest_[0] == '[') {
        in_class_ = true;
        copy(rest_.starts_with("[^") ? 2 : 1);
        if (rest_.starts_with(']')) copy(1);  // here it is a member
      } else if (rest_.starts_with("(?") || rest_.starts_with("(*")) {
        group();
      } else if (rest_[0] == '{') {
        repeat();
      } else {
        copy(1);
      }
    }
    return std::move(output_);
  }

 private:
  void escape() {
    const char letter = rest_.size() > 1 ? rest_[1] : '\\';
    const std::size_t close = rest_.find('}');
    const bool braces = rest_.size() > 2 && rest_[2] == '{' && close != rest_.npos;
    if (letter == 's' || letter == 'S') {
      // PCRE2's \s also matches U+180E, which Unicode no longer counts as white space.
      replace(2, letter == 's' ? "\\p{White_Space}" : "\\P{White_Space}");
    } else if ((letter == 'p' || letter == 'P') && braces) {
      // A longer name than a category's is a script. Without "sc:", PCRE2 would add the characters
      // that it shares with other scripts.
      const std::string_view name = rest_.substr(3, close - 3);
      replace(close + 1, fmt::format("\\{}{{{}{}}}", letter, name.size() > 2 ? "sc:" : "", name));
    } else if (letter == 'x' && braces) {
      copy(close + 1);
    } else if (!is_ascii_alphanumeric(letter) ||
               std::string_view("dDfnrtAz").find(letter) != rest_.npos) {
      copy(2);
    } else {
      refuse(2);  // \w, \b, \h and \v differ, and a back reference has no bound on its work
    }
  }

  void group() {
    for (const std::string_view known : {"(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"}) {
      if (rest_.starts_with(known)) return copy(known.size());
    }
    refuse(4);
  }

  // {n}, {n,} or {n,m}. The two libraries disagree on {,m}, {n}? and a + after the braces. A large
  // n is refused because count_work() cannot see a repeat that fails.
  void repeat() {
    const std::size_t close = rest_.find_first_not_of("0123456789,", 1);
    const std::size_t digits = rest_.find_first_not_of("0123456789", 1) - 1;
    if (close == rest_.npos || rest_[close] != '}' || digits == 0 || digits > 2) refuse(8);
    const std::string_view after = rest_.substr(close + 1);
    if (after.starts_with('+') || (after.starts_with('?') && close == digits + 1)) {
      refuse(close + 2);
    }
    copy(close + 1);
  }

  void copy(std::size_t length) { replace(length, rest_.substr(0, length)); }

  void replace(std::size_t length, std::string_view with) {
    output_ += with;
    rest_.remove_prefix(std::min(length, rest_.size()));
  }

  [[noreturn]] void refuse(std::size_t length) const {
    fail("heed does not implement {} in the pattern {:.200}", rest_.substr(0, length), whole_);
  }

  std::string_view whole_, rest_;
  std::string output_;
  bool in_class_ = false;
};

// PCRE2's own limit applies to one match at a time, and does not count the characters that a
// repeat scans. So PCRE2 calls count_work() before each item of the pattern, which charges for the
// item and for the distance moved since the last call.
struct WorkBudget {
  std::int64_t left;
  std::int64_t position = 0;
};

constexpr std::int64_t work_per_byte = 500;  // Llama 3's pattern needs under 100

int count_work(pcre2_callout_block* block, void* data) {
  WorkBudget& budget = *static_cast<WorkBudget*>(data);
  const auto position = static_cast<std::int64_t>(block->current_position);
  budget.left -= 1 + std::abs(position - budget.position);
  budget.position = position;
  return budget.left < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

std::string pcre2_message(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

template <class T>
using Pcre2Pointer = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

struct Pattern::Compiled {
  std::string expression;
  Pcre2Pointer<pcre2_code> code;
};

Pattern::Pattern(const std::string& expression) {
  if (expression.size() > max_pattern_bytes) {
    fail("a pattern is longer than the limit of {} bytes", max_pattern_bytes);
  }
  const std::string translated = PatternTranslator(expression)();
  int error = 0;
  PCRE2_SIZE offset = 0;
  // In Oniguruma, ^ and $ always match at line breaks.
  Pcre2Pointer<pcre2_code> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.data()), translated.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_AUTO_CALLOUT, &error, &offset,
                    nullptr),
      pcre2_code_free);
  if (!code) fail("cannot read the pattern {:.200}: {}", expression, pcre2_message(error));
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);  // without it, PCRE2 interprets the pattern
  compiled_ = std::make_shared<Compiled>(Compiled{expression, std::move(code)});
}

Pattern Pattern::literal(std::string_view text) {
  std::string expression;
  for (const char c : text) {
    if (std::string_view("\\^$.|?*+()[]{}").find(c) != text.npos) expression += '\\';
    expression += c;
  }
  return Pattern(expression);
}

Pattern Pattern::of_step(const Section& step) {
  const Section pattern = step.section("pattern");
  pattern.allow({"Regex", "String"});
  return pattern.has("Regex") ? Pattern(pattern.text("Regex")) : literal(pattern.text("String"));
}

void Pattern::for_each_part(std::string_view text, const Visit& visit) const {
  if (text.empty()) return;
  const Pcre2Pointer<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                             pcre2_match_data_free);
  const Pcre2Pointer<pcre2_match_context> context(pcre2_match_context_create(nullptr),
                                                  pcre2_match_context_free);
  if (!match || !context) throw std::bad_alloc();
  WorkBudget budget{work_per_byte * (std::ssize(text) + 1)};
  pcre2_set_callout(context.get(), count_work, &budget);
  pcre2_set_match_limit(context.get(), UINT32_MAX);
  pcre2_set_heap_limit(context.get(), 64 << 10);  // in KiB
  const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());

  std::size_t done = 0;
  bool matched = false;
  for (std::size_t from = 0;;) {
    const int result =
        pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                    from, PCRE2_NO_UTF_CHECK, match.get(), context.get());
    if (result == PCRE2_ERROR_NOMATCH) break;
    if (result < 0) {
      fail("Tokenizer::encode: the pattern {:.200} cannot be run on this text: {}",
           compiled_->expression,
           result == PCRE2_ERROR_CALLOUT ? "it backtracks too much" : pcre2_message(result));
    }
    if (matched && found[1] == done) {  // an empty match where the last one ended does not count
      if (done == text.size()) break;
      from += first_character(text.substr(from)).size();
      continue;
    }
    if (found[0] > done) visit(text.substr(done, found[0] - done), false);
    visit(text.substr(found[0], found[1] - found[0]), true);
    from = done = found[1];
    matched = true;
  }
  if (done < text.size()) visit(text.substr(done), false);
}

}  // namespace heed::detail::pipeline
