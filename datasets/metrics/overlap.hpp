#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// What BLEU, chrF and ROUGE share. A sentence is a string of symbols: characters, or word numbers.
namespace heed::detail {

// A sorted list with repeats. Of two such lists, std::set_intersection keeps the smaller count of
// each n-gram, and std::set_union the larger. The views point into the sentence.
using Ngrams = std::vector<std::u32string_view>;

// The 1-grams, the 2-grams and so on, up to `max_order`.
std::vector<Ngrams> ngrams_up_to(int max_order, std::u32string_view symbols);
int count_shared(const Ngrams& a, const Ngrams& b);

// Gives equal words equal symbols.
class WordNumbers {
 public:
  std::u32string operator()(const std::vector<std::u32string_view>& words);

 private:
  std::unordered_map<std::u32string, char32_t> numbers_;
};

std::u32string metric_characters(const char* metric, const std::string& text, bool lowercase);

// Turns references[r][i] into [i][r], after checking that there are as many as hypotheses.
std::vector<std::vector<std::string>> references_by_sentence(
    const char* metric, std::size_t hypotheses,
    const std::vector<std::vector<std::string>>& references);
void require_references(const char* metric, std::size_t count);

}  // namespace heed::detail
