#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed {

// A longer line, counted in UTF-8, is an error.
inline constexpr int max_line_bytes = 1 << 20;

struct TextOptions {
  std::string encoding = {};  // a name that iconv knows, such as UTF-16 or Latin-1; empty is UTF-8
};

// Reads plain or gzipped text as lines of valid UTF-8. Only LF and CRLF end a line. A leading
// byte-order mark is dropped, and nothing else changes. Errors name the file and the line.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path, const TextOptions& options = {});
  static LineReader standard_input(const TextOptions& options = {});
  LineReader(LineReader&&) noexcept;
  LineReader& operator=(LineReader&&) noexcept;
  ~LineReader();

  // The next line without its ending, as soon as it has arrived, or nothing at the end.
  std::optional<std::string> next();

  const std::string& name() const;  // the path, or "standard input"
  int line_number() const;          // of the last line returned, from 1

 private:
  struct State;
  explicit LineReader(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

std::vector<std::string> read_lines(const std::filesystem::path& path,
                                    const TextOptions& options = {});

// Replaces the file in one step, so a crash or a full disk leaves the old one.
void write_text(const std::filesystem::path& path, std::string_view text);

// Composes accents (NFC), trims, and turns each run of white space and control characters into one
// space. A single no-break space between other characters stays, as French punctuation needs it.
std::string normalize_text(std::string_view text);

namespace detail {

// ".csv" for pairs.csv, PAIRS.CSV and pairs.csv.gz.
std::string data_extension(const std::filesystem::path& path);
// read_lines(), refusing what would be misread: a workbook, or lines that end in CR alone.
std::vector<std::string> read_data_lines(const std::filesystem::path& path,
                                         const TextOptions& options);

}  // namespace detail
}  // namespace heed
