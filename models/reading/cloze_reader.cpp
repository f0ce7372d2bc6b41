#include "models/reading/cloze_reader.hpp"

#include <map>

#include "autograd/ops.hpp"
#include "datasets/batching.hpp"
#include "models/io/save_model.hpp"
#include "models/reading/span_reader.hpp"

namespace heed {
namespace {

void list_cloze_reader_fields(ConfigSchema& field, ClozeReaderConfig& config) {
  field.architecture("cloze-reader");
  field.layer_size("embedding_size", config.embedding_size);
  field.layer_size("hidden_size", config.hidden_size);
  field("dropout", config.dropout, 0, 1);
}

}  // namespace

ClozeReader::ClozeReader(const ClozeReaderConfig& config, Tokenizer tokenizer)
    : TextModel(std::move(tokenizer)),
      config_(checked_config(config, list_cloze_reader_fields)),
      embed_(child("embed", Embedding(this->tokenizer().size(), config.embedding_size))),
      passage_(child("passage",
                     GRU(config.embedding_size, config.hidden_size, {.bidirectional = true}))),
      question_(child("question",
                      GRU(config.embedding_size, config.hidden_size, {.bidirectional = true}))) {}

AttentionOverAttention ClozeReader::read(const std::vector<Encoded>& batch) const {
  const Ids passage = pad_tokens(each(batch, &Encoded::passage));
  const Ids question = pad_tokens(each(batch, &Encoded::question));
  const Mask in_passage = passage != pad_token, in_question = question != pad_token;
  return attention_over_attention(
      passage_(dropout(embed_(passage), config_.dropout), in_passage).outputs, in_passage,
      question_(dropout(embed_(question), config_.dropout), in_question).outputs, in_question);
}

// [B, P]: at each position, the probability that its word is the answer.
Tensor ClozeReader::word_probabilities(const AttentionOverAttention& found,
                                       const std::vector<Encoded>& batch) {
  return sum_per_word(found.weights, pad_tokens(each(batch, &Encoded::firsts)));
}

Loss ClozeReader::loss(const std::vector<Encoded>& batch) const {
  const Ids answers(each(batch, &Encoded::answer));
  return nll_loss(log(word_probabilities(read(batch), batch) + 1e-12F), answers);
}

int ClozeReader::count_right(const std::vector<Encoded>& batch) const {
  const Ids best = argmax(word_probabilities(read(batch), batch));
  int right = 0;
  for (int b = 0; b < best.numel(); ++b) {
    right += batch[b].firsts[best[b]] == batch[b].answer + 1 ? 1 : 0;
  }
  return right;
}

Prediction ClozeReader::predict(const std::string& passage, const std::string& question) const {
  const Inference inference;
  const std::vector<Encoded> batch = {encode({passage, question})};
  const AttentionOverAttention found = read(batch);
  const Tensor probabilities = word_probabilities(found, batch);
  const std::vector<std::string> words = words_of(passage), asked = words_of(question);
  const std::string& answer = words[argmax(probabilities)[0]];
  return {answer,
          max(probabilities).item(),
          {question,
           {attention_layer("each question word", asked, words, found.to_passage),
            attention_layer("how much each counts", {"passage"}, asked, found.question_weights),
            attention_layer("attention over attention", {answer}, words, found.weights)}}};
}

ClozeReader::Encoded ClozeReader::encode(const PassageQuestion& example) const {
  Encoded encoded{ids_of(example.passage), ids_of(example.question), {}};
  const std::vector<Token> tokens = tokens_of(example.passage);
  std::map<std::pair<int, std::string>, int> firsts;
  for (const Token& token : tokens) {
    const std::pair word(token.id, token.id == unknown_token ? token.text : "");
    encoded.firsts.push_back(firsts.emplace(word, std::ssize(encoded.firsts) + 1).first->second);
  }
  const auto [start, end] = detail::answer_span(tokens, example);
  if (start != end) {
    detail::fail("a cloze answer is one word, but \"{}\" is not", example.answers[0]);
  }
  encoded.answer = start < 0 ? -1 : encoded.firsts[start] - 1;
  return encoded;
}

ClozeReader ClozeReader::load(const std::filesystem::path& folder) {
  return load_model<ClozeReader>(folder, list_cloze_reader_fields);
}

void ClozeReader::save(const std::filesystem::path& folder) const {
  save_model(folder, *this, config_, list_cloze_reader_fields, tokenizer());
}

}  // namespace heed
