#include "datasets/text/text_decoder.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "autograd/error.hpp"
#include "datasets/option_name.hpp"

namespace heed::detail {
namespace {

bool is_open_converter(iconv_t converter) {
  return reinterpret_cast<std::intptr_t>(converter) != -1;
}

// Converts as much as it can onto the end of `text`, and returns iconv's error or 0.
int convert_onto(std::string& text, iconv_t converter, char** input, std::size_t* left) {
  int error = 0;
  do {
    std::array<char, 4096> buffer{};
    char* output = buffer.data();
    std::size_t room = buffer.size();
    error = iconv(converter, input, left, &output, &room) == SIZE_MAX ? errno : 0;
    text.append(buffer.data(), output);
  } while (error == E2BIG);
  return error;
}

// The size of a line feed. It is encoded twice, since a byte-order mark may precede the first.
std::size_t code_unit_bytes(const char* encoding) {
  iconv_t encoder = iconv_open(encoding, "UTF-8");
  if (!is_open_converter(encoder)) return 1;
  std::string encoded;
  for (int i = 0; i < 2; ++i) {
    char line_feed = '\n', *input = &line_feed;
    std::size_t left = 1;
    encoded.clear();
    convert_onto(encoded, encoder, &input, &left);
  }
  iconv_close(encoder);
  return std::max<std::size_t>(encoded.size(), 1);
}

}  // namespace

TextDecoder::TextDecoder(const std::string& encoding) {
  const bool latin_1 = strcasecmp(encoding.c_str(), "Latin-1") == 0;  // iconv lacks this spelling
  const char* name = latin_1 ? "ISO-8859-1" : encoding.c_str();
  converter_ = iconv_open("UTF-8", name);
  if (!is_open_converter(converter_)) {
    fail("unknown {} '{}'; `iconv -l` lists the names", option(".encoding"), encoding);
  }
  unit_bytes_ = code_unit_bytes(name);
}

TextDecoder::~TextDecoder() { iconv_close(converter_); }

std::string TextDecoder::decode(const std::string& chunk) {
  std::string text;
  if (chunk.empty()) {
    // Some converters hold a letter back in case an accent follows.
    convert_onto(text, converter_, nullptr, nullptr);
    return undecoded_.empty() ? text : text + '\xFF';
  }
  undecoded_ += chunk;
  char* input = undecoded_.data();
  std::size_t left = undecoded_.size();
  while (convert_onto(text, converter_, &input, &left) == EILSEQ) {
    const std::size_t skipped = std::min(unit_bytes_, left);
    text += '\xFF';
    input += skipped;
    left -= skipped;
  }
  undecoded_.erase(0, undecoded_.size() - left);
  return text;
}

}  // namespace heed::detail
