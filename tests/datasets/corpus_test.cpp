#include "datasets/corpus.hpp"

#include <set>

#include "autograd/random.hpp"
#include "datasets/readers/csv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

using Pairs = std::vector<TextPair>;
using Skipped = std::map<std::string, int>;

Corpus table_in(const std::string& name, const std::string& bytes,
                const std::vector<std::string>& columns = {}) {
  TemporaryFolder folder;
  return read_corpus({folder.write(name, bytes)}, {.columns = columns});
}

Corpus aligned_in(const std::string& sources, const std::string& targets) {
  TemporaryFolder folder;
  return read_corpus({folder.write("a.en", sources), folder.write("a.de", targets)});
}

Pairs clean_pairs() { return {{"Yes, \"sir\"", "Ja; gut"}, {"sweet", "süß"}}; }

}  // namespace

TEST_CASE("aligned files stay aligned") {
  Corpus corpus =
      aligned_in("a\tb\u2028c\rd\fe\n\nx\n \nsweet", "\uFEFFf\r\ny\r\n\r\n\r\nsu\u0308ß\r\n");
  CHECK(corpus.pairs == Pairs{{"a b c d e", "f"}, {"sweet", "süß"}});
  CHECK(corpus.skipped == Skipped{{"blank", 1}, {"empty source", 1}, {"empty target", 1}});
  CHECK_THROWS_WITH(aligned_in("a\nb\nc\n", "a\nb\n"),
                    mentions("a.en has 3") && mentions("a.de has 2"));
}

TEST_CASE("TSV: quotes are text and further columns are ignored") {
  Corpus corpus = table_in("a.txt", "Yes, \"sir\"\tJa; gut\tCC-BY\nalone\n\nsweet\tsüß\n");
  CHECK(corpus.pairs == clean_pairs());
  CHECK(corpus.skipped == Skipped{{"blank", 1}, {"too few columns", 1}});
  CHECK(table_in("a.tsv", "\"a\tb\nc\"\td\n").pairs == Pairs{{"\"a", "b"}, {"c\"", "d"}});
}

TEST_CASE("columns are chosen by number or by name") {
  std::string rows = "1\tJa; gut\tYes, \"sir\"\n2\tsüß\tsweet\n";
  std::string header = "id\t FRANÇAIS \tEnglish\n";
  CHECK(table_in("a.tsv", rows, {"3", "2"}).pairs == clean_pairs());
  Corpus corpus = table_in("a.tsv", "English\n" + header + rows + header, {"english", "Français"});
  CHECK(corpus.pairs == clean_pairs());
  CHECK(corpus.skipped == Skipped{{"above the header", 1}, {"repeated header", 1}});
  CHECK_THROWS_WITH(table_in("a.tsv", rows, {"en", "de"}), mentions("'en' and 'de'"));
  CHECK_THROWS_WITH(table_in("a.tsv", "en\tde\tDE\n", {"en", "de"}), mentions("called 'de'"));
  CHECK_THROWS_WITH(table_in("a.tsv", rows, {"0", "1"}), mentions("from 1"));
  CHECK_THROWS_WITH(table_in("a.tsv", rows, {"1"}), mentions("two columns"));
  CHECK_THROWS_WITH(table_in("a.tsv", rows, {"1", "9"}), mentions("too few columns: 2"));
}

TEST_CASE("CSV: quoted commas and line breaks are honoured") {
  CHECK(table_in("a.CSV", "\"Yes,\r\n\"\"sir\"\"\",Ja; gut\r\n,\r\nsweet,süß").pairs ==
        clean_pairs());
  std::string semicolons = "\"Yes, \"\"sir\"\"\";\"Ja; gut\"\nsweet;süß\n";
  CHECK(table_in("a.csv", "Words, 1\n;\nEN;DE\n" + semicolons, {"en", "de"}).pairs ==
        clean_pairs());
  CHECK(table_in("a.csv", semicolons).pairs == clean_pairs());
  CHECK(table_in("a.csv", "a, b;c\nd;e\n").pairs == Pairs{{"a, b", "c"}, {"d", "e"}});
  CHECK_THROWS_WITH(table_in("a.csv", "a,b\n\n\"c,d\ne,f\n"), mentions("a.csv, line 3"));
  CHECK_THROWS_WITH(table_in("a.csv", "a,b\n\"c\" d,e\n"), mentions("a.csv, line 2"));

  Corpus ragged = table_in("a.csv", "a,b\nYes, sir,Ja\nc,d,\ne,f\n");
  CHECK(ragged.pairs == Pairs{{"a", "b"}, {"c", "d"}, {"e", "f"}});
  CHECK(ragged.skipped == Skipped{{"too many columns", 1}});
}

TEST_CASE("JSON Lines: keys may come in any order") {
  std::string records = R"({"src": "Yes, \"sir\"", "out": "Ja;\ngut"}

{"src": "alone"}
{"src": "none", "out": null}
{"id": 7, "translation": {"out": "s\u00fc\u00df", "src": "sweet"}})";
  Corpus corpus = table_in("a.jsonl", records);
  CHECK(corpus.pairs == clean_pairs());
  CHECK(corpus.skipped == Skipped{{"blank", 1}, {"empty target", 1}, {"missing key", 1}});
  CHECK(table_in("a.jsonl", records, {"OUT", "src"}).pairs.at(1) == TextPair{"süß", "sweet"});
  CHECK(table_in("a.jsonl.gz", R"(["one", 1])").pairs == Pairs{{"one", "1"}});
  CHECK_THROWS_WITH(table_in("a.jsonl", "[\"a\", \"b\"]\n{\"a\":"), mentions("a.jsonl, line 2"));
  CHECK_THROWS_WITH(table_in("a.jsonl", std::string(1000, '[')), mentions("nested deeper"));
}

TEST_CASE("files that hold no corpus are refused with the cause") {
  CHECK_THROWS_WITH(table_in("a.XLSX", "PK"), mentions("CSV UTF-8"));
  CHECK_THROWS_WITH(table_in("a.tsv", ""), mentions("no sentence pairs"));
  CHECK_THROWS_WITH(table_in("a.txt", "a,b\n"), mentions("separated by tabs"));
  CHECK_THROWS_WITH(read_corpus({"-", "-"}), mentions("only once"));
  CHECK_THROWS_WITH(read_corpus({}), mentions("0 files"));
}

TEST_CASE("saved pairs read back") {
  TemporaryFolder folder;
  Pairs pairs = clean_pairs();
  pairs[0].target = "Ja;\t\ngut";
  write_tsv(folder / "a.tsv", pairs);
  CHECK(read_corpus({folder / "a.tsv"}).pairs == clean_pairs());
}

TEST_CASE("held-out sources are not in training, and no pair is lost") {
  Random random(3);
  for (int seed = 0; seed < 20; ++seed) {
    Pairs pairs;
    for (int i = 0; i < 100; ++i) {
      pairs.push_back({std::to_string(random.below(60)), std::to_string(i)});
    }
    CorpusSplit split = hold_out({pairs}, 15, seed);
    CHECK(split.held_out.size() == 15);
    CHECK(split.held_out == hold_out({pairs}, 15, seed).held_out);
    CHECK(split.held_out != hold_out({pairs}, 15, seed + 1).held_out);
    std::set<std::string> sources, targets;
    for (const TextPair& pair : split.train) {
      sources.insert(pair.source);
      targets.insert(pair.target);
    }
    for (const TextPair& pair : split.held_out) {
      CHECK_FALSE(sources.contains(pair.source));
      targets.insert(pair.target);
    }
    CHECK(targets.size() == pairs.size());
  }
  CHECK(hold_out({clean_pairs()}, 10, 1).train.size() == 1);
  CHECK(hold_out({{{"a", "b"}, {"a", "c"}}}, 1, 1).held_out.empty());
  CHECK(hold_out({{{"a", "b"}, {"a", "c"}, {"d", "e"}, {"d", "f"}}}, 1, 1).held_out.size() == 2);
}

TEST_CASE("CSV: any cells come back, quoted where they must be or everywhere") {
  Random random(1);
  const std::string alphabet = "ab ,;\"\n";
  for (int trial = 0; trial < 200; ++trial) {
    const char delimiter = ",;"[trial % 2];
    std::vector<detail::TableRow> rows(1 + random.below(4));
    std::vector<std::string> lines;
    for (detail::TableRow& row : rows) {
      lines.emplace_back();
      row.resize(1 + random.below(3));
      for (std::string& cell : row) {
        for (int n = random.below(5); n > 0; --n) cell += alphabet[random.below(7)];
        const bool quoted = random.below(2) == 0 || cell.starts_with(' ') ||
                            cell.find_first_of({delimiter, '"', '\n'}) != std::string::npos;
        if (&cell != row.data()) lines.back() += delimiter;
        lines.back() += quoted ? "\"" : "";
        for (const char c : cell) {
          if (c == '\n') lines.emplace_back();
          if (c != '\n') lines.back().append(c == '"' ? 2 : 1, c);
        }
        lines.back() += quoted ? "\"" : "";
      }
    }
    CAPTURE(lines);
    CHECK(detail::split_csv(lines, delimiter).rows == rows);
  }
}

TEST_CASE("blank lines at the end of one aligned file are no difference in length") {
  const TemporaryFolder folder;
  const auto two = folder.write("two", "a\nb\n"), padded = folder.write("padded", "c\nd\n\n \n");
  CHECK(read_corpus({two, padded}).pairs == std::vector<TextPair>{{"a", "c"}, {"b", "d"}});
  CHECK(read_corpus({padded, two}).pairs == std::vector<TextPair>{{"c", "a"}, {"d", "b"}});
  CHECK_THROWS_WITH(read_corpus({two, folder.write("shifted", "c\n\nd\n\n")}),
                    mentions("has 2 lines") && mentions("has 4"));
}
