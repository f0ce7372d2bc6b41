#pragma once

// All of heed: the core, with text, models, searches, pictures and training.

#include "heed_core.hpp"

#include "datasets/batching.hpp"
#include "datasets/corpus.hpp"
#include "datasets/metrics/bleu.hpp"
#include "datasets/metrics/chrf.hpp"
#include "datasets/metrics/perplexity.hpp"
#include "datasets/metrics/rouge.hpp"
#include "datasets/special_tokens.hpp"
#include "datasets/text_file.hpp"
#include "datasets/tokenizer.hpp"
#include "datasets/toy_translation.hpp"
#include "models/decoding/beam.hpp"
#include "models/decoding/forced.hpp"
#include "models/decoding/greedy.hpp"
#include "models/decoding/mbr.hpp"
#include "models/decoding/sampling.hpp"
#include "models/seq2seq.hpp"
#include "models/translator.hpp"
#include "training/train.hpp"
#include "training/train_translator.hpp"
#include "viz/attention_map.hpp"
