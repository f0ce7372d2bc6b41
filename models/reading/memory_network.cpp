#include "models/reading/memory_network.hpp"

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/io/save_model.hpp"

namespace heed {
namespace {

void list_memory_network_fields(ConfigSchema& field, MemoryNetworkConfig& config) {
  field.architecture("memory-network");
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_count("hops", config.hops);
  field("memories", config.memories, 1, max_text_tokens);
  field("position_encoding", config.position_encoding);
  field("empty_memories", config.empty_memories, 0, 1);
}

}  // namespace

MemoryNetwork::MemoryNetwork(const MemoryNetworkConfig& config, Tokenizer tokenizer)
    : TextModel(std::move(tokenizer)),
      config_(checked_config(config, list_memory_network_fields)),
      memory_(
          child("memory", MemoryHops(this->tokenizer().size(), config.embedding_size,
                                     {config.hops, config.memories, config.position_encoding}))) {}

// The last sentence has age 0. An empty memory holds nothing, but makes all before it older. So the
// network learns that newer beats older, rather than what each age tends to mean.
std::vector<int> MemoryNetwork::ages_of(const Encoded& story) const {
  std::vector<int> ages(story.sentences.size());
  Random* random = training_random();
  int age = 0;
  for (auto entry = ages.rbegin(); entry != ages.rend(); ++entry, ++age) {
    if (random != nullptr && random->uniform() < config_.empty_memories) ++age;
    *entry = std::min(age, config_.memories - 1);
  }
  return ages;
}

// The logits [B, vocab], and the weights [B, hops, S]. The last table also scores the answers.
Attended MemoryNetwork::read(const std::vector<Encoded>& batch, bool linear) const {
  std::vector<std::vector<int>> ages;
  ages.reserve(batch.size());
  for (const Encoded& story : batch) ages.push_back(ages_of(story));
  const Attended found = memory_(pad_blocks(each(batch, &Encoded::sentences)), pad_tokens(ages),
                                 pad_tokens(each(batch, &Encoded::question)), linear);
  return {heed::linear(found.context, memory_.words.back().weight), found.weights};
}

Loss MemoryNetwork::loss(const std::vector<Encoded>& batch, bool linear) const {
  return cross_entropy(read(batch, linear).context, Ids(each(batch, &Encoded::answer)));
}

int MemoryNetwork::count_right(const std::vector<Encoded>& batch) const {
  return count_true(argmax(read(batch).context) == Ids(each(batch, &Encoded::answer)));
}

Prediction MemoryNetwork::predict(const std::vector<std::string>& sentences,
                                  const std::string& question) const {
  const Inference inference;
  const Encoded story = encode({sentences, question});
  const auto [logits, weights] = read({story});
  std::vector<std::string> hops;
  for (int hop = 1; hop <= config_.hops; ++hop) hops.push_back(fmt::format("hop {}", hop));
  const std::vector<std::string> remembered(sentences.end() - std::ssize(story.sentences),
                                            sentences.end());
  return {tokenizer().token(argmax(logits)[0]),
          max(softmax(logits)).item(),
          {question, {attention_layer("hops", hops, remembered, weights)}}};
}

MemoryNetwork::Encoded MemoryNetwork::encode(const Story& example) const {
  const auto without_stop = [&](std::string text) {
    if (text.ends_with('.') || text.ends_with('?')) text.pop_back();
    return ids_of(text);
  };
  const std::vector<int> answer = ids_of(example.answer);
  if (answer.size() > 1) {
    detail::fail("a memory network's answer is one word, but \"{}\" is not", example.answer);
  }
  Encoded story{{},
                without_stop(example.question),
                answer.empty() || answer[0] == unknown_token ? -1 : answer[0]};
  const int count = static_cast<int>(example.sentences.size());
  for (int i = std::max(count - config_.memories, 0); i < count; ++i) {
    story.sentences.push_back(without_stop(example.sentences[i]));
  }
  return story;
}

MemoryNetwork MemoryNetwork::load(const std::filesystem::path& folder) {
  return load_model<MemoryNetwork>(folder, list_memory_network_fields);
}

void MemoryNetwork::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_memory_network_fields, tokenizer());
}

}  // namespace heed
