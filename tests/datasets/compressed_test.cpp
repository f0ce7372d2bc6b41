// Compressed text, and formats that are not text.

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <utility>
#include <vector>

#include "datasets/corpus.hpp"
#include "datasets/readers/questions.hpp"
#include "datasets/readers/word_vectors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

using PackedFiles = std::vector<std::pair<std::string, std::string>>;  // names and contents

std::string packed(const char* format, const char* filter, const PackedFiles& files) {
  std::string bytes(1 << 16, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  REQUIRE(archive_write_set_format_by_name(writer, format) == ARCHIVE_OK);
  if (filter != nullptr) REQUIRE(archive_write_add_filter_by_name(writer, filter) == ARCHIVE_OK);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

std::string compressed(const char* filter, const std::string& text) {
  return packed("raw", filter, {{"a", text}});
}

}  // namespace

TEST_CASE("gzip, xz, bzip2 and zstd give the plain file's pairs, and are errors if cut short") {
  const TemporaryFolder folder;
  const std::vector<TextPair> pairs = {{"a, b", "c"}, {"d", "e"}};
  for (const auto& [filter, extension] :
       {std::pair{"gzip", ".gz"}, {"xz", ".xz"}, {"bzip2", ".bz2"}, {"zstd", ".zst"}}) {
    const std::string name = std::string("a.csv") + extension;
    CAPTURE(name);
    const std::string first = compressed(filter, "\"a, b\",c\n"), rest = compressed(filter, "d,e");
    CHECK(read_corpus({folder.write(name, first + rest)}).pairs == pairs);
    CHECK(read_lines(folder.write(name, compressed(filter, ""))).empty());
    for (std::size_t size = 10; size < first.size(); ++size) {
      CAPTURE(size);
      CHECK_THROWS_WITH(read_lines(folder.write(name, first.substr(0, size))),
                        mentions("truncated"));
    }
  }
}

TEST_CASE("gzip may be padded with zero bytes, but not with anything else") {
  const TemporaryFolder folder;
  const std::string bytes = compressed("gzip", "a\n"), zeros(40'000, '\0');
  CHECK(read_lines(folder.write("a.gz", bytes + zeros)) == std::vector<std::string>{"a"});
  CHECK(read_lines(folder.write("a.gz", bytes + zeros + bytes)).size() == 2);
  CHECK_THROWS_WITH(read_lines(folder.write("a.gz", bytes + "more")), mentions("damaged"));
}

TEST_CASE("a zip archive of one file is that file") {
  const TemporaryFolder folder;
  const auto zip = [&](const PackedFiles& files) {
    return folder.write("download.zip", packed("zip", nullptr, files));
  };
  CHECK(read_corpus({zip({{"d/", ""}, {"d/a.csv", "a,b\n"}, {"__MACOSX/d/._a.csv", "x"}})}).pairs ==
        std::vector<TextPair>{{"a", "b"}});
  CHECK_THROWS_WITH(read_corpus({zip({{"a.tsv", "a\tb\n"}, {"b.tsv", "c\td\n"}})}),
                    mentions("several files, among them a.tsv and b.tsv"));
  CHECK_THROWS_WITH(read_corpus({zip({{"[Content_Types].xml", "<a/>"}})}), mentions("workbook"));
}

TEST_CASE("other formats are refused by name") {
  using namespace std::string_literals;
  const TemporaryFolder folder;
  const PackedFiles formats = {
      {"Parquet", "PAR1\x15\x04\x15\xA0"},
      {"Arrow", "ARROW1\0\0"s},
      {"pickle", "\x80\x04\x95"},
      {"TMX", "<?xml version=\"1.0\"?>\n<tmx version=\"1.4\">\n\t<tu>\ta\n"},
      {"Git LFS", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"},
      {"tar archive", packed("ustar", "gzip", {{"a.tsv", "a\tb\n"}})}};
  for (const auto& [name, bytes] : formats) {
    const auto path = folder.write("data", bytes);
    CHECK_THROWS_WITH(read_corpus({path}), mentions(name));
    CHECK_THROWS_WITH(read_corpus({path, path}), mentions(name));
    CHECK_THROWS_WITH(read_squad(path), mentions(name));
    CHECK_THROWS_WITH(read_word_vectors(path), mentions(name));
  }
  CHECK_THROWS_WITH(read_word_vectors(folder.write("v", "1 2\nfox \0\0\x80\x3F\0\0\0\x40\n"s)),
                    mentions("word2vec's binary format"));
  CHECK_THROWS_WITH(Tokenizer::load(folder.write("tokenizer.model", formats[4].second)),
                    mentions("Git LFS"));
  for (const char* text : {"PAR1\tgene\n", "BZh9 is\tno signature\n", "PK\tPakistan\n"}) {
    CHECK(read_corpus({folder.write("data", text)}).pairs.size() == 1);
  }
}
