#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/tokenizers/tokenizer.hpp"
#include "training/progress.hpp"
#include "training/run_hooks.hpp"

// What train_translator() and train_generator() share: the folder, the tokenizer and the run.

namespace heed::detail {

// What a run's folder holds when it starts. Release 1.0's runs are resumed under its rules: its
// length limit and its BLEU, which may decide which weights are best.
enum class FolderHolds { nothing, run, released_run };

// Fails if a new run would replace a file that is there. Every process gets the first one's answer.
FolderHolds examine_folder(const TrainingOptions& options);

// The tokenizer in the folder's `file`, if the run is being resumed and has saved it. Another
// release might choose other subwords.
std::optional<Tokenizer> tokenizer_to_resume(const TrainingOptions& options, const char* file);
// Reports on a tokenizer's training every few seconds.
Tokenizer::Progress tokenizer_progress(Progress& progress);

// The files that a run writes once, beside its first checkpoint, such as the held-out data. Only
// the first process uses this.
class DataFiles {
 public:
  using Contents = std::map<std::string, std::string>;  // by file name
  DataFiles(std::filesystem::path folder, Contents contents)
      : folder_(std::move(folder)), contents_(std::move(contents)) {}

  // Fails if a new run would replace other contents.
  void check() const;
  void write_missing();
  // After a run diverged before it had a model. Removes what it wrote, none of which is of any use,
  // so that the corrected command can start in the same folder.
  void discard_run() const;

 private:
  std::filesystem::path folder_;
  Contents contents_;
  std::vector<std::filesystem::path> written_;
};

// The training loop, with a recipe's files. If it diverges after it has saved a model, the message
// ends with `advice`. `rate` is the option that set the optimiser's rate.
TrainingResult run_recipe(const Module& model, Optimizer& optimizer, const TrainingTask& task,
                          const TrainingOptions& options, RunHooks hooks,
                          std::optional<DataFiles>& files, const std::string& advice = "",
                          const char* rate = ".optimizer.rate");

// A checksum, by which a resumed run knows that it has the same data.
std::string checksum_of(std::string_view bytes);

}  // namespace heed::detail
