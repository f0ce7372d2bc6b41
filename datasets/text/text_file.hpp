#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "autograd/error.hpp"

namespace heed {

// A longer line, counted in UTF-8, is an error.
inline constexpr int max_line_bytes = 1 << 20;

struct TextOptions {
  // How a data file is laid out. `json` is JSON Lines or one JSON array, and `lines` is plain text.
  enum class Format { automatic, lines, tsv, csv, json };

  std::string encoding = {};  // a name that iconv knows, such as UTF-16 or Latin-1; empty is UTF-8
  // For the readers of data files. By default the file's extension tells it, or else its content.
  Format format = Format::automatic;
};

// Reads plain or compressed text as lines of valid UTF-8. The path "-" is standard input. LF and
// CRLF end a line, and so does CR in a text that has no LF. A leading byte-order mark is dropped,
// and nothing else changes. Errors name the file and the line.
class LineReader {
 public:
  // One line is too long, or is not valid text. The reader has passed it and can go on.
  class BadLine : public Error {
   public:
    using Error::Error;
  };

  explicit LineReader(const std::filesystem::path& path, const TextOptions& options = {});
  static LineReader standard_input(const TextOptions& options = {});
  LineReader(LineReader&&) noexcept;
  LineReader& operator=(LineReader&&) noexcept;
  ~LineReader();

  // The next line without its ending, as soon as it has arrived, or nothing at the end.
  std::optional<std::string> next();
  // Whether next() would return without waiting for a pipe or a terminal.
  bool ready();

  const std::string& name() const;  // the path, or "standard input"
  int line_number() const;          // of the last line returned or refused, from 1

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::vector<std::string> read_lines(const std::filesystem::path& path,
                                    const TextOptions& options = {});

// Replaces the file in one step, so a crash or a full disk leaves the old one.
void write_text(const std::filesystem::path& path, std::string_view text);

// Composes accents (NFC), trims, and turns each run of white space and control characters into one
// space. A single no-break space between other characters stays, as French punctuation needs it.
std::string normalize_text(std::string_view text);

}  // namespace heed
