#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "datasets/tokenizers/tokenizer.hpp"
#include "nn/io/safetensors.hpp"

// Whether the files in a model folder are what their names say, and belong together.

namespace heed::detail {

// A clone made without Git LFS has a few lines of text in place of each large file.
void refuse_lfs_pointer(const std::filesystem::path& path);

// What a safetensors file lists, without its values.
struct WeightsHeader {
  std::set<std::string> names;
  Metadata metadata;
};
// Empty if the file is missing or damaged, which load_tensors() explains.
WeightsHeader read_weights_header(const std::filesystem::path& path);

// The metadata to save with a model's weights. It has a checksum of `tokenizer`, unless that is
// null. Kept there rather than in config.json, it ties the tokenizer to the weights themselves.
Metadata weights_metadata(const Tokenizer* tokenizer);
// Refuses a tokenizer other than the one that the folder's weights were saved with, if they say.
void check_tokenizer_belongs(const std::filesystem::path& folder, const std::string& file,
                             const Tokenizer& tokenizer);

// Refuses to save `model` where that would replace anything but an earlier model's files.
void check_replaceable(const std::filesystem::path& folder, const Tokenizer* tokenizer,
                       const Module& model);

}  // namespace heed::detail
