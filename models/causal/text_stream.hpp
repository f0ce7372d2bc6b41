#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heed::detail {

// Turns the bytes of tokens into text that is safe to show at once. It holds back the start of a
// character until the rest comes, and what may be the start of a stop string until that is known.
class TextStream {
 public:
  explicit TextStream(std::vector<std::string> stops = {});

  // Each returns the text that has become final. A byte that is not UTF-8 becomes U+FFFD.
  std::string add(std::string_view bytes);
  std::string finish();

  bool stopped() const { return stopped_; }  // by a stop string; nothing comes after it

 private:
  std::string release(std::size_t count);

  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

}  // namespace heed::detail
