#pragma once

#include <filesystem>

#include "datasets/readers/questions.hpp"
#include "models/prediction.hpp"
#include "nn/losses.hpp"
#include "nn/zoo/memory_hops.hpp"

namespace heed {

struct MemoryNetworkConfig {
  int embedding_size = 20;
  int hops = 3;
  int memories = 50;  // older sentences are forgotten
  bool position_encoding = true;
  float empty_memories = 0.1F;  // in training, the chance of an empty memory beside each real one
};

// The end-to-end memory network (Sukhbaatar et al., 2015). It reads a story in several hops, and
// answers with one word of its vocabulary.
class MemoryNetwork : public TextModel {
 public:
  MemoryNetwork(const MemoryNetworkConfig& config, Tokenizer tokenizer);
  static MemoryNetwork load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  const MemoryNetworkConfig& config() const { return config_; }

  Prediction predict(const std::vector<std::string>& sentences, const std::string& question) const;

  struct Encoded {
    std::vector<std::vector<int>> sentences;  // oldest first
    std::vector<int> question;
    int answer = 0;
  };
  Encoded encode(const Story& example) const;
  // Training goes best if it starts with `linear`, which leaves out attention's softmax.
  Loss loss(const std::vector<Encoded>& batch, bool linear = false) const;
  int count_right(const std::vector<Encoded>& batch) const;

 private:
  std::vector<int> ages_of(const Encoded& story) const;
  Attended read(const std::vector<Encoded>& batch, bool linear = false) const;

  MemoryNetworkConfig config_;
  MemoryHops memory_;
};

}  // namespace heed
