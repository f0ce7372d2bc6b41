#include "training/translator_folder.hpp"

#include "datasets/text/text_file.hpp"
#include "models/io/model_folder.hpp"
#include "training/checkpoint.hpp"
#include "training/run_folder.hpp"

namespace heed::detail {
namespace {

FolderHolds examine_own_folder(const TrainingOptions& options) {
  check_options(options);
  const std::filesystem::path& folder = options.folder;
  if (folder.empty()) return FolderHolds::nothing;
  if (is_present(folder / checkpoint_file)) {
    return options_in_checkpoint(folder / checkpoint_file).empty() ? FolderHolds::released_run
                                                                   : FolderHolds::run;
  }
  if (is_present(folder / weights_file)) {
    fail("{} already holds a model, which is never overwritten; choose another folder",
         folder.string());
  }
  for (const char* name : {weights_file, config_file, log_file, report_file}) {
    check_nothing_lost(folder / name);
  }
  return FolderHolds::nothing;
}

}  // namespace

FolderHolds examine_folder(const TrainingOptions& options) {
  const JointWork together;
  return from_first(is_first_process() ? examine_own_folder(options) : FolderHolds::nothing);
}

DataFiles::DataFiles(const TranslatorRecipe& recipe, const TranslationData& data)
    : folder_(recipe.training.folder),
      tokenizer_file_(data.tokenizer.file_name()),
      tokenizer_bytes_(data.tokenizer.serialize()) {
  if (learns_subwords(recipe)) contents_[subwords_file] = tokenizer_bytes_;
  if (!recipe.valid.empty()) return;
  for (const TextPair& pair : data.valid_text) {
    contents_[held_out_file] +=
        fmt::format("{}\t{}\n", normalize_text(pair.source), normalize_text(pair.target));
  }
}

void DataFiles::check() const {
  check_nothing_lost(folder_ / tokenizer_file_, tokenizer_bytes_);
  for (const auto& [name, bytes] : contents_) check_nothing_lost(folder_ / name, bytes);
}

void DataFiles::write_missing() {
  for (const auto& [name, bytes] : contents_) {
    const std::filesystem::path path = folder_ / name;
    if (is_present(path) && !std::filesystem::is_empty(path)) continue;
    write_atomically(path, bytes);
    written_.push_back(path);
  }
}

void DataFiles::discard_run() const {
  std::error_code ignored;  // the divergence is the error to report
  for (const std::filesystem::path& path : written_) std::filesystem::remove(path, ignored);
  if (std::filesystem::remove(folder_ / checkpoint_file, ignored)) {
    std::filesystem::remove(folder_ / log_file, ignored);
  }
}

}  // namespace heed::detail
