#include "autograd/runtime.hpp"
#include "cli/commands.hpp"
#include "models/io/model_folder.hpp"
#include "models/pretrained/hugging_face.hpp"

namespace heed::cli {
namespace {

void describe_build() {
  fmt::print("version: {}\nvector instructions: {}\nBLAS: {}\nthreads: {}\n", version(),
             vector_instructions(), blas_kernel(), thread_count());
}

// It reads the files and builds no model, so it also describes one with a user's own attention.
void describe_model(const std::filesystem::path& folder) {
  detail::ConfigFields config(detail::read_config_text(folder),
                              (folder / detail::config_file).string());
  std::string architecture;
  const bool hugging_face = config.has("model_type");
  config(hugging_face ? "model_type" : "architecture", architecture);
  const std::optional<Tokenizer> tokenizer = hugging_face
                                                 ? detail::read_t5_files(folder, config).tokenizer
                                                 : detail::read_tokenizer(folder, config);
  const TensorFile weights = load_tensors(folder / detail::weights_file);

  std::int64_t parameters = 0;
  std::size_t width = 0;
  for (const auto& [name, tensor] : weights.tensors) {
    parameters += tensor.numel();
    width = std::max(width, name.size());
  }
  fmt::print("model: {}\nparameters: {}\n", architecture, parameters);
  if (tokenizer) {
    const char* tokens = hugging_face ? "sentencepiece" : detail::kind_name(tokenizer->kind());
    fmt::print("tokens: {}\nvocabulary: {}\n", tokens, tokenizer->size());
  }
  fmt::print("config: {}weights:\n", config.text());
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
