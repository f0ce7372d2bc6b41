#include "datasets/text/text_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <array>

#include "autograd/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;
using namespace std::string_literals;

namespace {

using Lines = std::vector<std::string>;

Lines lines_in(const std::string& bytes, const std::string& encoding = "") {
  TemporaryFolder folder;
  return read_lines(folder.write("text.txt", bytes), {.encoding = encoding});
}

std::string gzipped(const std::string& bytes) {
  TemporaryFolder folder;
  gzFile file = gzopen((folder / "a.gz").c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return contents_of(folder / "a.gz");
}

// Stands a pipe in for standard input.
class PipedInput {
 public:
  PipedInput() : saved_(dup(STDIN_FILENO)) {
    REQUIRE(pipe(ends_.data()) == 0);
    dup2(ends_[0], STDIN_FILENO);
  }
  ~PipedInput() {
    dup2(saved_, STDIN_FILENO);
    for (int descriptor : {saved_, ends_[0], ends_[1]}) close(descriptor);
  }
  void send(const std::string& bytes) {
    REQUIRE(write(ends_[1], bytes.data(), bytes.size()) == std::ssize(bytes));
  }

 private:
  int saved_;
  std::array<int, 2> ends_ = {};
};

}  // namespace

TEST_CASE("every way of saving a text gives the same lines") {
  const Lines lines = {"süß", "", "b"};
  CHECK(lines_in("süß\n\nb\n") == lines);
  CHECK(lines_in("süß\n\nb") == lines);
  CHECK(lines_in("\uFEFFsüß\r\n\r\nb\r\n") == lines);
  CHECK(lines_in(gzipped("\uFEFFsüß\r\n\r\nb")) == lines);
  CHECK(lines_in(gzipped("süß\n") + gzipped("") + gzipped("\nb\n")) == lines);
  CHECK(lines_in("s\xFC\xDF\n\nb\n", "Latin-1") == lines);
  CHECK(lines_in("\xFF\xFEs\0\xFC\0\xDF\0\r\0\n\0\n\0b\0"s, "UTF-16") == lines);
  CHECK(lines_in(gzipped("\xFE\xFF\0s\0\xFC\0\xDF\0\n\0\n\0b"s), "utf-16") == lines);
  CHECK(lines_in("").empty());
  CHECK(lines_in("\uFEFF").empty());
  CHECK(lines_in("\n") == Lines{""});
}

TEST_CASE("where LF ends the lines nothing else does, and reading changes nothing inside them") {
  std::string line = " a\u2028b\xC2\x85g\rd\fe\tu\u0308 ";
  CHECK(lines_in(line + "\n") == Lines{line});
  CHECK(lines_in("a\rb\rc\nd\re") == Lines{"a\rb\rc", "d\re"});
}

TEST_CASE("CR alone ends the lines of a text that has no LF") {
  for (const char* text : {"a\r\rb\r", "a\r\rb", "\uFEFFa\r\rb\n", "a\r\rb\r\n"}) {
    CHECK(lines_in(text) == Lines{"a", "", "b"});
  }
  const std::string half(max_line_bytes / 2, 'a');
  CHECK(lines_in(half + '\r' + half + '\r' + half + '\r') == Lines(3, half));
}

TEST_CASE("a reader goes on after a line that is too long or is not text") {
  const TemporaryFolder folder;
  const auto check = [&](const std::string& bytes, const std::string& encoding) {
    LineReader reader(folder.write("a", bytes), {encoding});
    CHECK(reader.next().value_or("the end") == "a");
    CHECK_THROWS_AS(reader.next(), LineReader::BadLine);
    CHECK(reader.line_number() == 2);
    CHECK(reader.next().value_or("the end") == "c");
    CHECK(reader.line_number() == 3);
    CHECK_FALSE(reader.next().has_value());
  };
  check("a\nb\xFC\nc", "");
  check("a\nb\x81\nc", "Windows-1252");
  check("\xFF\xFE\x61\0\n\0\0\xDC\x62\0\n\0c\0"s, "UTF-16");
  for (const int extra : {1, 100'000}) {
    check("a\n" + std::string(max_line_bytes + extra, 'b') + "\nc\n", "");
  }
}

TEST_CASE("characters and lines may straddle the reader's chunks") {
  Random random(1);
  Lines lines(300);
  std::string bytes;
  for (std::string& line : lines) {
    for (int n = random.below(400); n > 0; --n) {
      line += std::array{"a", "é", "猫", "🙂"}[random.below(4)];
    }
    bytes += line + "\r\n";
  }
  CHECK(lines_in(bytes) == lines);
  CHECK(lines_in(bytes, "UTF-8") == lines);
  CHECK(lines_in(gzipped(bytes), "UTF-8") == lines);
}

TEST_CASE("bytes in the wrong encoding are an error with file and line") {
  for (const std::string& bad :
       {"s\xFC\xDF"s, "a\0b\0"s, "\xED\xA0\x80"s, "\xC0\x80"s, "\xE2\x96"s}) {
    for (const char* encoding : {"", "UTF-8"}) {
      CHECK_THROWS_WITH(lines_in("ok\n" + bad, encoding),
                        mentions("text.txt, line 2") && mentions(".encoding"));
    }
  }
  CHECK_THROWS_WITH(lines_in("a\0\n\0b"s, "UTF-16LE"), mentions("line 2: not UTF-16LE"));
  CHECK_THROWS_WITH(lines_in("a", "Klingon"), mentions("unknown .encoding 'Klingon'"));
}

TEST_CASE("gzip cut at any byte, or damaged, is an error") {
  std::string whole = gzipped("one\ntwo\nthree\n");
  for (std::size_t size = 2; size < whole.size(); ++size) {
    CHECK_THROWS_WITH(lines_in(whole.substr(0, size)), mentions("truncated"));
  }
  whole[whole.size() - 6] ^= 1;
  CHECK_THROWS_WITH(lines_in(whole), mentions("damaged"));
}

TEST_CASE("unreadable files and over-long lines are errors") {
  TemporaryFolder folder;
  CHECK_THROWS_WITH(read_lines(folder / "absent.txt"), mentions("absent.txt: No such file"));
  CHECK_THROWS_WITH(read_lines(folder / "."), mentions("directory"));
  std::string longest(max_line_bytes, 'a');
  CHECK(lines_in("\uFEFF" + longest + "\r\nb").size() == 2);
  CHECK_THROWS_WITH(lines_in("a\n" + longest + "a\n"), mentions("line 2: longer than"));
  CHECK_THROWS_WITH(lines_in(gzipped(longest + longest)), mentions("line 1: longer than"));
}

TEST_CASE("standard input gives each line while the pipe is still open") {
  for (bool zipped : {false, true}) {
    PipedInput input;
    LineReader reader = LineReader::standard_input();
    for (const std::string line : {"", "a", "bc"}) {
      CHECK_FALSE(reader.ready());
      input.send(zipped ? gzipped(line) : line);
      CHECK_FALSE(reader.ready());
      input.send(zipped ? gzipped("\n") : "\n");
      CHECK(reader.ready());
      CHECK(reader.next().value_or("the end") == line);
    }
    CHECK(reader.line_number() == 3);
  }
}

TEST_CASE("normalize_text composes accents and tidies white space") {
  CHECK(normalize_text(" u\u0308ber \t\r\u2028\x01 ½\u3000m²\uFEFF\u00A0") == "über ½ m²");
  CHECK(normalize_text("«\u00A0Va\u202F!\u00A0 »") == "«\u00A0Va\u202F! »");
  CHECK(normalize_text("\u00A0").empty());
  CHECK_THROWS_WITH(normalize_text("\xFF"), mentions("UTF-8"));
}
