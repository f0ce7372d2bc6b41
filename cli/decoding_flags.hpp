#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "cli/attention_file.hpp"
#include "datasets/text/text_file.hpp"
#include "models/causal/generator.hpp"
#include "models/translation/translator.hpp"

namespace heed::cli {

// The flags that `heed translate`, `generate` and `chat` share. It must stay where it is made.
class DecodingFlags {
 public:
  enum class Models { translators, generators, both };
  explicit DecodingFlags(CLI::App& command, Models models = Models::translators);

  const std::string& folder() const { return folder_; }
  bool given(const char* flag) const;
  // Wrong usage, if any of these flags was given.
  void refuse(std::initializer_list<const char*> flags, const char* why) const;

  // After parsing: loads the model, and fills in what the flags imply.
  Translator load();
  // Refuses a source with too many tokens, as line `number`.
  void check_length(const Translator& translator, const std::string& source,
                    std::int64_t number) const;

  // load(), for a causal model. `fallback` is for what neither the flags nor the folder set.
  Generator load_generator(const DecodingSettings& fallback);
  // The options for one prompt. --attention lowers the default length to what its file has room
  // for, and refuses a --max-length that is longer.
  GeneratorOptions options_after(const std::vector<int>& prompt) const;

  TranslateOptions options;
  GeneratorOptions generation;  // completed by load_generator()
  TextOptions text;
  bool keep_going = false;
  std::optional<AttentionFile> attention;  // set on loading, if one was asked for

 private:
  void finish_parsing();

  const CLI::App& command_;
  int context_ = 0;  // a causal model's
  std::string folder_, attention_path_, utility_ = "chrf", weights_ = "equal";
};

}  // namespace heed::cli
