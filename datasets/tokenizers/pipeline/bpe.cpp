#include "datasets/tokenizers/pipeline/bpe.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>
#include <queue>
#include <span>
#include <tuple>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/tokenizers/pipeline/characters.hpp"

namespace heed::detail::pipeline {
namespace {

struct Merge {
  int left, right;
  int rank;  // its place in the list
  int result;
};

class Bpe final : public WordModel {
 public:
  Bpe(const Section& model, const ParsedFile& file)
      : vocabulary_(Vocabulary::of_ids(file.ids)),
        fuse_unknown_(model.flag("fuse_unk", false)),
        byte_fallback_(model.flag("byte_fallback", false)),
        whole_words_first_(model.flag("ignore_merges", false)) {
    if (model.has("unk_token")) unknown_ = id_of(model.text("unk_token"), "model.unk_token");
    index_merges(file.merges);
  }

  void encode(std::string_view word, const std::vector<bool>& avoided,
              std::vector<int>& ids) const override {
    const std::optional<int> whole = whole_words_first_ ? vocabulary_.find(word) : std::nullopt;
    if (whole && (avoided.empty() || !avoided[*whole])) return ids.push_back(*whole);
    const std::size_t start = ids.size();
    add_characters(word, ids);
    merge_all(std::span(ids).subspan(start), avoided);
    ids.erase(std::remove(ids.begin() + static_cast<std::ptrdiff_t>(start), ids.end(), merged_away),
              ids.end());
  }

  const Vocabulary& vocabulary() const override { return vocabulary_; }
  std::optional<int> unknown() const override { return unknown_; }

 private:
  static constexpr int merged_away = -1;

  int id_of(std::string_view token, const char* place) const {
    const std::optional<int> id = vocabulary_.find(token);
    if (!id) fail("{} needs the token \"{:.100}\", which is not in model.vocab", place, token);
    return *id;
  }

  void index_merges(const std::vector<std::pair<std::string, std::string>>& list) {
    merges_.reserve(list.size());
    const std::vector<std::string>& tokens = vocabulary_.tokens();
    std::string joined;
    for (const auto& [left, right] : list) {
      joined.assign(left).append(right);
      // Merges usually make the tokens in order, which saves a look-up.
      const int next = merges_.empty() ? 0 : merges_.back().result + 1;
      const bool is_next = next < std::ssize(tokens) && tokens[next] == joined;
      merges_.push_back({id_of(left, "model.merges"), id_of(right, "model.merges"),
                         static_cast<int>(merges_.size()),
                         is_next ? next : id_of(joined, "model.merges")});
    }
    // A pair that is listed twice has its later rank.
    std::ranges::sort(merges_, {}, [](const Merge& merge) {
      return std::tuple(merge.left, merge.right, -merge.rank);
    });
    first_merge_.assign(tokens.size() + 1, 0);
    for (const Merge& merge : merges_) ++first_merge_[merge.left + 1];
    std::partial_sum(first_merge_.begin(), first_merge_.end(), first_merge_.begin());
  }

  const Merge* find_merge(int left, int right) const {
    const auto end = merges_.begin() + first_merge_[left + 1];
    const auto found = std::ranges::lower_bound(merges_.begin() + first_merge_[left], end, right,
                                                {}, &Merge::right);
    return found != end && found->right == right ? &*found : nullptr;
  }

  // A character with no token becomes its bytes' tokens, or else the unknown token, or else
  // nothing. As in `tokenizers`, an unknown token is written when the next known character comes.
  void add_characters(std::string_view word, std::vector<int>& ids) const {
    std::optional<int> waiting;
    while (!word.empty()) {
      const std::string_view character = first_character(word);
      word.remove_prefix(character.size());
      if (const std::optional<int> id = vocabulary_.find(character)) {
        if (waiting) ids.push_back(*waiting);
        waiting.reset();
        ids.push_back(*id);
      } else if (const auto bytes =
                     byte_fallback_ ? vocabulary_.find_bytes(character) : std::nullopt) {
        ids.insert(ids.end(), bytes->begin(), bytes->end());
      } else {
        if (waiting && !fuse_unknown_) ids.push_back(*waiting);
        waiting = unknown_;
      }
    }
    if (waiting) ids.push_back(*waiting);
  }

  // The symbols form a linked list, and a heap holds the pairs that can be merged, so a word of n
  // characters takes O(n log n). A merge leaves its result on the left and `merged_away` on the
  // right.
  void merge_all(std::span<int> symbols, const std::vector<bool>& avoided) const {
    const std::ptrdiff_t count = std::ssize(symbols);
    if (count < 2) return;
    struct Link {
      std::ptrdiff_t previous, next;
    };
    std::vector<Link> links(count);
    for (std::ptrdiff_t i = 0; i < count; ++i) links[i] = {i - 1, i + 1};

    const auto merge_at = [&](std::ptrdiff_t i) -> const Merge* {
      if (i < 0 || symbols[i] == merged_away || links[i].next == count) return nullptr;
      return find_merge(symbols[i], symbols[links[i].next]);
    };
    using Candidate = std::tuple<int, std::ptrdiff_t, int>;  // rank, position and result
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    const auto consider = [&](std::ptrdiff_t i) {
      const Merge* merge = merge_at(i);
      if (merge == nullptr || (!avoided.empty() && avoided[merge->result])) return;
      candidates.emplace(merge->rank, i, merge->result);
    };
    for (std::ptrdiff_t i = 0; i < count; ++i) consider(i);

    while (!candidates.empty()) {
      const auto [rank, i, result] = candidates.top();
      candidates.pop();
      const Merge* merge = merge_at(i);
      if (merge == nullptr || merge->result != result) continue;  // the pair has changed since
      const std::ptrdiff_t right = links[i].next;
      symbols[i] = result;
      symbols[right] = merged_away;
      links[i].next = links[right].next;
      if (links[i].next < count) links[links[i].next].previous = i;
      consider(links[i].previous);
      consider(i);
    }
  }

  Vocabulary vocabulary_;
  bool fuse_unknown_, byte_fallback_, whole_words_first_;
  std::optional<int> unknown_;
  std::vector<Merge> merges_;     // sorted by their pair
  std::vector<int> first_merge_;  // for each id, where the merges with it on the left begin
};

}  // namespace

std::unique_ptr<WordModel> read_bpe(const Section& model, const ParsedFile& file) {
  model.allow({"vocab", "merges", "unk_token", "fuse_unk", "byte_fallback", "ignore_merges",
               "dropout", "continuing_subword_prefix", "end_of_word_suffix"});
  if (model.has("dropout") && model.json().at("dropout") != 0) model.refuse("dropout");
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!model.text(key, "").empty()) model.refuse(key);
  }
  model.section("vocab");  // these two only check the kind of value
  model.list("merges");
  return std::make_unique<Bpe>(model, file);
}

}  // namespace heed::detail::pipeline
