#include "datasets/text/whole_text.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

#include "datasets/text/byte_stream.hpp"
#include "datasets/text/line_splitter.hpp"
#include "datasets/text/text_decoder.hpp"

namespace heed {

std::string read_whole_text(const std::filesystem::path& path, const TextOptions& options) {
  constexpr std::size_t most_bytes = 1 << 30;
  detail::ByteStream bytes(path);
  std::optional<detail::TextDecoder> decoder;
  if (!options.encoding.empty()) decoder.emplace(options.encoding);

  std::string text;
  for (bool first = true, ended = false; !ended; first = false) {
    const std::string chunk = bytes.read(true).value_or("");
    if (first) detail::check_start_of_text(bytes.name(), chunk, options.encoding);
    text += decoder ? decoder->decode(chunk) : chunk;
    if (text.size() > most_bytes) {
      detail::fail("{} is larger than the limit of {} bytes", bytes.name(), most_bytes);
    }
    ended = chunk.empty();
  }
  if (text.starts_with("\uFEFF")) text.erase(0, 3);

  int line = 1;
  for (std::size_t start = 0; start < text.size(); ++line) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    detail::check_line_of_text(bytes.name(), line,
                               std::string_view(text).substr(start, end - start), options.encoding);
    start = end + 1;
  }
  return text;
}

}  // namespace heed
