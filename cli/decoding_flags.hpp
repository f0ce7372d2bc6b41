#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/attention_file.hpp"
#include "datasets/text/text_file.hpp"
#include "models/translation/translator.hpp"

namespace heed::cli {

// The flags that `heed translate` and `heed chat` share. It must stay where it is made.
class DecodingFlags {
 public:
  explicit DecodingFlags(CLI::App& command);

  // After parsing: loads the model, and fills in what the flags imply.
  Translator load();
  // Refuses a source with too many tokens, as line `number`.
  void check_length(const Translator& translator, const std::string& source,
                    std::int64_t number) const;

  TranslateOptions options;
  TextOptions text;
  bool keep_going = false;
  std::optional<AttentionFile> attention;  // set by load(), if one was asked for

 private:
  const CLI::App& command_;
  std::string folder_, attention_path_, utility_ = "chrf", weights_ = "equal";
};

}  // namespace heed::cli
