#include "tutorials/support/transformers.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "autograd/modes.hpp"
#include "autograd/ops.hpp"
#include "nn/io/safetensors.hpp"
#include "training/seq2seq_task.hpp"

using namespace heed;

namespace {

std::string with_part_replaced(std::string name, const std::string& part, const std::string& by) {
  const std::size_t at = name.find(part);
  return at == std::string::npos ? name : name.replace(at, part.size(), by);
}

}  // namespace

Translator library_copy(const Module& model, const Tokenizer& tokenizer, TranslatorConfig sizes) {
  // The query, key and value layers get one name, and are stacked in the order they were made.
  std::map<std::string, std::vector<Tensor>> parts;
  for (const auto& [own_name, weight] : model.named_parameters()) {
    std::string name = with_part_replaced(own_name, "feed_forward.", "");
    for (const char* role : {".query.", ".key.", ".value."}) {
      name = with_part_replaced(name, role, ".in_proj_");
    }
    parts[name].push_back(weight.detach());
  }
  std::vector<NamedTensor> weights;
  weights.reserve(parts.size());
  for (const auto& [name, tensors] : parts) weights.push_back({name, concat(tensors, 0)});

  sizes.architecture = Architecture::transformer;
  sizes.pre_norm = true;
  Translator translator(sizes, tokenizer);
  detail::assign_weights(translator.model(), weights, "copying into the library's Transformer");
  return translator;
}

double valid_perplexity(const Seq2Seq& model, const PairData& data) {
  const Inference inference;
  return std::exp(seq2seq_task(model, data.valid, data.valid).valid_loss());
}

std::vector<AttentionMap> head_maps(const Tensor& weights, const std::vector<std::string>& queries,
                                    const std::vector<std::string>& keys) {
  std::vector<AttentionMap> maps;
  maps.reserve(weights.size(1));
  for (const Tensor& head : unbind(squeeze(weights, 0), 0)) {
    maps.push_back({queries, keys, head.to_vector(), fmt::format("head {}", maps.size() + 1)});
  }
  return maps;
}

std::string attention_html(const Translator& translator, std::vector<std::string> lines) {
  lines.resize(std::min<std::size_t>(lines.size(), 20));
  const std::vector<Translation> translations = translator.translate(lines, {.attention = true});
  std::vector<AttentionExample> examples;
  examples.reserve(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    examples.push_back(attention_example(lines[i], translations[i]));
  }
  return to_html(examples);
}
