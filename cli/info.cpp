#include "cli/commands.hpp"
#include "models/model_folder.hpp"
#include "models/translator.hpp"
#include "nn/safetensors.hpp"

namespace heed::cli {
namespace {

void describe_build() {
  fmt::print("version: {}\nvector instructions: {}\nBLAS: {}\nthreads: {}\n", version(),
             vector_instructions(), blas_kernel(), thread_count());
}

// It reads the files and builds no model, so it also describes one with a user's own attention.
void describe_model(const std::filesystem::path& folder) {
  const ModelConfig config = detail::read_model_config(folder);
  const Tokenizer tokenizer = detail::read_model_tokenizer(folder);
  const TensorFile weights = load_tensors(folder / detail::weights_file);

  std::int64_t parameters = 0;
  std::size_t width = 0;
  for (const auto& [name, tensor] : weights.tensors) {
    parameters += tensor.numel();
    width = std::max(width, name.size());
  }
  const std::string json = detail::config_to_json(config);
  const TokenKind kind = tokenizer.kind();
  const char* tokens = kind == TokenKind::bpe ? "bpe" : kind == TokenKind::word ? "word" : "char";
  fmt::print("model: {}\nparameters: {}\ntokens: {}\nvocabulary: {}\nconfig: {}\n",
             to_string(config.architecture), parameters, tokens, tokenizer.size(),
             json.substr(0, json.rfind('}') + 1));
  fmt::print("weights:\n");
  for (const auto& [name, tensor] : weights.tensors) {
    fmt::print("  {:<{}}  {}\n", name, width, tensor.shape());
  }
}

}  // namespace

void add_info_command(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("info", "Describe this build of heed, or a model");
  command.footer("Example:\n  heed info model");
  const CLI::Option* folder = command.add_option("DIR", "A model folder");
  add_threads_option(command);
  command.callback([folder] {
    if (folder->empty()) {
      describe_build();
    } else {
      describe_model(folder->as<std::string>());
    }
  });
}

}  // namespace heed::cli
