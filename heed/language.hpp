#pragma once

// Decoder-only language models: Llama and GPT-2, generation, chat and training.

#include "heed.hpp"
