#pragma once

#include <iconv.h>

#include <string>

namespace heed::detail {

// Turns chunks of bytes in a named encoding into UTF-8. A code unit that cannot be decoded becomes
// the byte 0xFF, which UTF-8 never has, so that the line it is in can be named and passed over.
class TextDecoder {
 public:
  explicit TextDecoder(const std::string& encoding);
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;
  ~TextDecoder();

  // An empty chunk ends the text.
  std::string decode(const std::string& chunk);

 private:
  iconv_t converter_;
  std::size_t unit_bytes_ = 1;  // 2 for UTF-16, and 4 for UTF-32
  std::string undecoded_;       // a character cut in two by the end of a chunk
};

}  // namespace heed::detail
