#include "datasets/text_file.hpp"

#include <iconv.h>
#include <strings.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>

#include "autograd/error.hpp"
#include "datasets/byte_stream.hpp"
#include "datasets/unicode.hpp"
#include "nn/atomic_file.hpp"

namespace heed {

struct LineReader::State {
  explicit State(const TextOptions& options) : encoding(options.encoding) { open_converter(); }
  State(const std::filesystem::path& path, const TextOptions& options)
      : bytes(path), encoding(options.encoding) {
    open_converter();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (!encoding.empty()) iconv_close(converter);
  }

  void open_converter() {
    if (encoding.empty()) return;
    bool latin_1 = strcasecmp(encoding.c_str(), "Latin-1") == 0;  // iconv lacks this spelling
    converter = iconv_open("UTF-8", latin_1 ? "ISO-8859-1" : encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      detail::fail("unknown --encoding '{}'; `iconv -l` lists the names", encoding);
    }
  }

  [[noreturn]] void reject_bytes(const char* why = "") const {
    detail::fail(
        "{}, line {}: not {} text{}; name the file's encoding with --encoding, such as UTF-16 or "
        "Windows-1252",
        bytes.name(), line + 1, encoding.empty() ? "UTF-8" : encoding, why);
  }

  // Adds to `text`; false at the end of the file.
  bool read_more() {
    // Reported only now, after the lines before the bad bytes, so that the line number is right.
    if (bad_bytes) reject_bytes();
    std::string chunk = bytes.read();
    if (chunk.empty()) {
      if (!unconverted.empty()) reject_bytes();
      // Some converters hold a letter back in case an accent follows.
      if (!encoding.empty()) convert(nullptr, nullptr);
      return false;
    }
    if (encoding.empty()) {
      text += chunk;
      return true;
    }
    unconverted += chunk;
    char* input = unconverted.data();
    std::size_t left = unconverted.size();
    convert(&input, &left);
    unconverted.erase(0, unconverted.size() - left);
    return true;
  }

  void convert(char** input, std::size_t* left) {
    int error = 0;
    do {
      std::array<char, 4096> buffer{};
      char* output = buffer.data();
      std::size_t room = buffer.size();
      error = iconv(converter, input, left, &output, &room) == SIZE_MAX ? errno : 0;
      text.append(buffer.data(), output);
    } while (error == E2BIG);
    bad_bytes = error == EILSEQ;
  }

  detail::ByteStream bytes;
  std::string encoding;
  iconv_t converter = {};
  std::string unconverted;  // a character cut in two by the end of a chunk
  bool bad_bytes = false;
  std::string text;  // UTF-8, returned up to `start`
  std::size_t start = 0;
  int line = 0;
};

LineReader::LineReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
LineReader::LineReader(const std::filesystem::path& path, const TextOptions& options)
    : state_(std::make_unique<State>(path, options)) {}
LineReader LineReader::standard_input(const TextOptions& options) {
  return LineReader(std::make_unique<State>(options));
}
LineReader::LineReader(LineReader&&) noexcept = default;
LineReader& LineReader::operator=(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

const std::string& LineReader::name() const { return state_->bytes.name(); }
int LineReader::line_number() const { return state_->line; }

std::optional<std::string> LineReader::next() {
  State& s = *state_;
  std::size_t end = s.text.find('\n', s.start);
  for (bool more = true; more && end == std::string::npos;) {
    s.text.erase(0, s.start);
    s.start = 0;
    std::size_t searched = s.text.size();
    more = searched <= max_line_bytes + 4 && s.read_more();  // 4: a byte-order mark and a CR
    end = s.text.find('\n', searched);
  }
  bool unterminated = end == std::string::npos;
  std::string line = s.text.substr(s.start, unterminated ? end : end - s.start);
  s.start = unterminated ? s.text.size() : end + 1;

  if (s.line == 0 && line.starts_with("\uFEFF")) line.erase(0, 3);
  if (unterminated && line.empty()) return std::nullopt;
  if (line.ends_with('\r')) line.pop_back();
  if (line.size() > max_line_bytes) {
    detail::fail("{}, line {}: longer than the limit of {} bytes", name(), s.line + 1,
                 max_line_bytes);
  }
  // A NUL is valid UTF-8, but it means UTF-16 or a file that is not text.
  if (line.find('\0') != std::string::npos) s.reject_bytes(" (it has a NUL)");
  if (!detail::is_utf8(line)) s.reject_bytes();
  ++s.line;
  return line;
}

std::vector<std::string> read_lines(const std::filesystem::path& path, const TextOptions& options) {
  LineReader reader(path, options);
  std::vector<std::string> lines;
  while (auto line = reader.next()) lines.push_back(std::move(*line));
  return lines;
}

std::string detail::data_extension(const std::filesystem::path& path) {
  const std::filesystem::path name = to_utf8(lower_case(code_points(path.filename().string())));
  return (name.extension() == ".gz" ? name.stem() : name).extension().string();
}

std::vector<std::string> detail::read_data_lines(const std::filesystem::path& path,
                                                 const TextOptions& options) {
  const std::string extension = data_extension(path);
  for (const char* workbook : {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"}) {
    if (extension == workbook) {
      fail("{} is a workbook; save it as CSV UTF-8 and give that file", path.string());
    }
  }
  std::vector<std::string> lines = read_lines(path, options);
  if (extension != ".csv" && lines.size() == 1 &&
      std::count(lines[0].begin(), lines[0].end(), '\r') > 1) {
    fail("{}: its lines end in CR alone; save it with LF or CRLF", path.string());
  }
  return lines;
}

void write_text(const std::filesystem::path& path, std::string_view text) {
  detail::write_atomically(path, text);
}

std::string normalize_text(std::string_view text) {
  if (!detail::is_utf8(text)) detail::fail("normalize_text: the text is not UTF-8");
  std::u32string tidy, gap;
  for (char32_t c : detail::code_points(text)) {
    if (c == U'\uFEFF') continue;  // left inside by joining files
    if (detail::is_invisible(c)) {
      gap += c;
      continue;
    }
    if (!gap.empty() && !tidy.empty()) {
      bool no_break = gap == U"\u00A0" || gap == U"\u202F" || gap == U"\u2007";
      tidy += no_break ? gap[0] : U' ';
    }
    gap.clear();
    tidy += c;
  }
  std::string bytes = detail::to_utf8(tidy);
  // Text below the first combining accent is already composed.
  if (std::all_of(tidy.begin(), tidy.end(), [](char32_t c) { return c < 0x300; })) return bytes;
  std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(bytes.c_str())), std::free);
  if (!composed) throw std::bad_alloc();
  return reinterpret_cast<const char*>(composed.get());
}

}  // namespace heed
