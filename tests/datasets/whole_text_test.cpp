#include "datasets/text/whole_text.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

TEST_CASE("a whole text keeps its white space, its line ends and its long lines") {
  const TemporaryFolder folder;
  const std::string text = "  a\r\n\tb\rc \n\ne\u0301" + std::string(max_line_bytes + 1, 'x');
  CHECK((read_whole_text(folder.write("a", text)) == text));
  CHECK(read_whole_text(folder.write("b", "\uFEFFa\n")) == "a\n");
  CHECK(read_whole_text(folder.write("c", "")).empty());
  CHECK(read_whole_text(folder.write("d", "caf\xE9\r\n"), {"Latin-1"}) == "café\r\n");
  const std::filesystem::path packed = HEED_FIXTURES "/inputs/compressed/good-xz";
  CHECK(read_whole_text(packed).starts_with(read_lines(packed).at(0)));
}

TEST_CASE("a whole text that is not valid is refused by its line") {
  const TemporaryFolder folder;
  CHECK_THROWS_WITH(read_whole_text(folder.write("a", "tea\ncaf\xE9")),
                    mentions("a, line 2: not UTF-8") && mentions(".encoding"));
  const std::string wide = folder.write("b", std::string("\xFF\xFE!\0\n\0", 6));
  CHECK_THROWS_WITH(read_whole_text(wide), mentions("is UTF-16 text"));
  CHECK(read_whole_text(wide, {"UTF-16"}) == "!\n");
}
