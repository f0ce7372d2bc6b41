#include "datasets/tokenizers/pipeline/unigram.hpp"

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"
#include "datasets/tokenizers/pipeline/prefix_index.hpp"

namespace heed::detail::pipeline {
namespace {

class Unigram final : public WordModel {
 public:
  Unigram(const Section& model, std::vector<std::string> tokens, std::vector<double> scores)
      : vocabulary_(std::move(tokens)),
        scores_(std::move(scores)),
        unknown_score_(std::ranges::min(scores_) - 10),  // SentencePiece's penalty
        byte_fallback_(model.flag("byte_fallback", false)) {
    if (model.has("unk_id")) unknown_ = model.id("unk_id");
    if (unknown_ >= vocabulary_.count()) fail("model.unk_id is outside model.vocab");
    std::vector<PrefixIndex::Entry> entries;
    for (const std::string& token : vocabulary_.tokens()) {
      if (const std::optional<int> id = vocabulary_.find(token)) entries.emplace_back(token, *id);
    }
    index_ = PrefixIndex(std::move(entries));
  }

  void encode(std::string_view word, const std::vector<bool>& avoided,
              std::vector<int>& ids) const override {
    const std::vector<Path> best = best_paths(word, avoided);
    const auto first = std::ssize(ids);
    for (std::size_t end = word.size(); end > 0;) {  // from the last token to the first
      const int id = best[end].id;
      std::size_t start = best[end].start;
      // A run of unknown characters is one token, or else the tokens of its bytes.
      while (id == unknown_ && start > 0 && best[start].id == id) start = best[start].start;
      const std::string_view text = word.substr(start, end - start);
      const bool in_bytes = id == unknown_ && byte_fallback_ &&
                            (text != vocabulary_.tokens()[id] || !avoided.empty());
      if (const auto bytes = in_bytes ? vocabulary_.find_bytes(text) : std::nullopt) {
        ids.insert(ids.end(), bytes->rbegin(), bytes->rend());
      } else {
        ids.push_back(id);
      }
      end = start;
    }
    std::reverse(ids.begin() + first, ids.end());
  }

  const Vocabulary& vocabulary() const override { return vocabulary_; }
  std::optional<int> unknown() const override { return unknown_; }

 private:
  // The best way to cut a word's first bytes, by its score and its last token.
  struct Path {
    double score = 0;
    int id = -1;  // none has been found
    std::size_t start = 0;
  };

  // The Viterbi algorithm. Element n is for the first n bytes.
  std::vector<Path> best_paths(std::string_view word, const std::vector<bool>& avoided) const {
    std::vector<Path> best(word.size() + 1);
    for (std::size_t start = 0; start < word.size();) {
      const auto improves = [&](std::size_t length, double score) {
        const Path& path = best[start + length];
        return path.id < 0 || best[start].score + score > path.score;
      };
      const std::string_view character = first_character(word.substr(start));
      bool known = false;
      index_.for_each_prefix(word.substr(start), [&](std::size_t length, int id) {
        if (!avoided.empty() && avoided[id]) return;
        known = known || length == character.size();
        if (!improves(length, scores_[id])) return;
        best[start + length] = {best[start].score + scores_[id], id, start};
      });
      if (!known && improves(character.size(), unknown_score_)) {
        if (!unknown_) {
          fail("Tokenizer::encode: \"{}\" has no token, and there is no unknown token", character);
        }
        best[start + character.size()] = {best[start].score + unknown_score_, *unknown_, start};
      }
      start += character.size();
    }
    return best;
  }

  Vocabulary vocabulary_;
  std::vector<double> scores_;
  double unknown_score_;
  bool byte_fallback_;
  std::optional<int> unknown_;
  PrefixIndex index_;
};

}  // namespace

std::unique_ptr<WordModel> read_unigram(const Section& model) {
  model.allow({"vocab", "unk_id", "byte_fallback"});
  std::vector<std::string> tokens;
  std::vector<double> scores;
  for (const nlohmann::json& entry : model.list("vocab")) {
    if (!entry.is_array() || entry.size() != 2 || !entry[0].is_string() || !entry[1].is_number()) {
      fail("model.vocab has {:.100}, which is not a token and its score", entry.dump());
    }
    tokens.push_back(entry[0].get<std::string>());
    scores.push_back(entry[1].get<double>());
  }
  return std::make_unique<Unigram>(model, std::move(tokens), std::move(scores));
}

}  // namespace heed::detail::pipeline
