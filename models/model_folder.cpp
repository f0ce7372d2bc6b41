#include "models/model_folder.hpp"

#include "datasets/byte_stream.hpp"
#include "nn/atomic_file.hpp"
#include "nn/init.hpp"

namespace heed::detail {
namespace {

constexpr std::size_t max_config_bytes = 1 << 20;

void list_tokenizer_file(ConfigFields& field, std::string& file) {
  field("tokenizer", file,
        Names<std::string>{{"tokenizer.model", "tokenizer.model"},
                           {"tokenizer.json", "tokenizer.json"}});
}

}  // namespace

std::string read_config_text(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::file_size(folder / config_file, error) == static_cast<std::uintmax_t>(-1)) {
    fail("{} is not a model folder: cannot read {}: {}", folder.string(), config_file,
         error.message());
  }
  return read_bytes(folder / config_file, max_config_bytes);
}

std::optional<Tokenizer> read_tokenizer(const std::filesystem::path& folder, ConfigFields& config) {
  if (!config.has("tokenizer")) return {};
  std::string file;
  list_tokenizer_file(config, file);
  return Tokenizer::load(folder / file);
}

void write_model_folder(const std::filesystem::path& folder, ConfigFields& config,
                        const Tokenizer* tokenizer, const Module& model) {
  std::string tokenizer_file = tokenizer != nullptr ? tokenizer->file_name() : "";
  // A Hugging Face folder does not name its tokenizer.
  if (tokenizer != nullptr && !config.has("model_type")) {
    list_tokenizer_file(config, tokenizer_file);
  }
  const std::string text = config.text();
  if (text.size() > max_config_bytes) {
    fail("cannot save {}: its config is larger than {} bytes", folder.string(), max_config_bytes);
  }

  create_folder(folder);
  // The weights are likeliest to fill the disk, and the config is what makes a folder a model.
  save_weights(model, folder / weights_file);
  if (tokenizer != nullptr) tokenizer->save(folder / tokenizer_file);
  write_atomically(folder / config_file, text);
}

void build_for_loading(const std::filesystem::path& folder, const std::function<void()>& build) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(folder / weights_file, error);
  if (error) fail("cannot read {}: {}", (folder / weights_file).string(), error.message());
  try {
    // Sizes that are each in range can still multiply to more than memory holds.
    const BlankWeights blank(static_cast<std::int64_t>(bytes),
                             fmt::format("its sizes need more parameters, but {} has only {} bytes",
                                         weights_file, bytes));
    const Scoped<Random> spare(default_random(),
                               Random(0));  // the caller's draws stay as they were
    build();
  } catch (const Error& failure) {
    fail("{}: {}", (folder / config_file).string(), failure.what());
  }
}

}  // namespace heed::detail
