#pragma once

#include <string>
#include <vector>

#include "models/translation/translator.hpp"
#include "tutorials/support/pairs.hpp"
#include "viz/attention_map.hpp"

// For the Transformers that the tutorials write out.

// The library's pre-norm Transformer of the given sizes, with `model`'s weights. Parameters are
// matched by name. The library keeps an attention's "query", "key" and "value" layers in one
// matrix, and has no "feed_forward." in its names. A parameter without a partner is an error.
heed::Translator library_copy(const heed::Module& model, const heed::Tokenizer& tokenizer,
                              heed::TranslatorConfig sizes);

// The perplexity of the validation pairs.
double valid_perplexity(const heed::Seq2Seq& model, const PairData& data);

// One heat map for each head of one sentence's weights [1, heads, queries, keys].
std::vector<heed::AttentionMap> head_maps(const heed::Tensor& weights,
                                          const std::vector<std::string>& queries,
                                          const std::vector<std::string>& keys);

// A web page with every layer's and head's attention, for the first 20 lines.
std::string attention_html(const heed::Translator& translator, std::vector<std::string> lines);
