// TSV and CSV as spreadsheets, pandas and R write them.

#include <fmt/ranges.h>

#include <map>
#include <string>
#include <vector>

#include "autograd/random.hpp"
#include "datasets/corpus.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

using namespace heed;

namespace {

using LayoutPairs = std::vector<TextPair>;

Corpus layout_in(const std::string& name, const std::string& bytes,
                 const CorpusOptions& options = {}) {
  const TemporaryFolder folder;
  return read_corpus({folder.write(name, bytes)}, options);
}

std::string notes_of(const Corpus& corpus) {
  return fmt::format("{}", fmt::join(corpus.notes, "\n"));
}

LayoutPairs two_pairs() { return {{"Good night.", "Gute Nacht."}, {"Thank you.", "Danke."}}; }

// ASCII text as Excel saves it with "Unicode Text".
std::string as_unicode_text(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

}  // namespace

TEST_CASE("an index column is refused with the columns, and numbers to spell are not") {
  const std::string rows = "0,Good night.,Gute Nacht.\n1,Thank you.,Danke.\n";
  for (const char* header : {",en,de\n", "Unnamed: 0,Satz,Antwort\n", ",0,1\n", ""}) {
    CAPTURE(header);
    CHECK_THROWS_WITH(layout_in("a.csv", header + rows),
                      mentions(".columns") && mentions("(\"Gute Nacht.\")"));
    CHECK(layout_in("a.csv", header + rows, {.columns = {"2", "3"}}).pairs == two_pairs());
  }
  CHECK_THROWS_WITH(layout_in("a.tsv", "id\ten\tde\nx7\ta\tb\n"), mentions("'id' is an index"));
  CHECK_THROWS_WITH(layout_in("a.tsv", "Hi.\t77\tHallo.\nNo.\t5\tNein.\n"),
                    mentions("column 2 holds only numbers"));
  CHECK_THROWS_WITH(layout_in("a.csv", "x,a,A\nx,b,B\nx,c,C\nx,d,D\nx,e,E\n"),
                    mentions("column 1 is the same in each row"));
  CHECK_THROWS_WITH(layout_in("a.csv", "en,de\n" + rows, {.columns = {"en", "de"}}),
                    mentions("one cell fewer"));
  const LayoutPairs numbers = {{"0", "zero"}, {"1", "one"}, {"2", "two"}};
  CHECK(layout_in("a.csv", "0,zero\n1,one\n2,two\n").pairs == numbers);
  CHECK(layout_in("a.csv", "n,spelling\n0,zero\n1,one\n2,two\n").pairs == numbers);
}

TEST_CASE("a table of three columns says which were taken and which was left") {
  const std::string rows = "Good night.\tGute Nacht.\tBonne nuit.\nThank you.\tDanke.\tMerci.\n";
  CHECK_THAT(notes_of(layout_in("a.tsv", rows)),
             mentions("took column 1 as the source and column 2 as the target, and left column 3"));
  CHECK_THAT(notes_of(layout_in("a.tsv", "en\tde\tfr\n" + rows)),
             mentions("took 'en' as the source and 'de' as the target, and left 'fr'"));
  CHECK(layout_in("a.tsv", rows, {.columns = {"1", "2"}}).notes.empty());
  CHECK(layout_in("a.tsv", "Good night.\tGute Nacht.\n").notes.empty());
  CHECK(layout_in("a.csv", "id,target,source\n1,Gute Nacht.,Good night.\n2,Danke.,Thank you.\n")
            .pairs == two_pairs());
}

TEST_CASE("two tables are parts of one corpus, and are never aligned with each other") {
  const TemporaryFolder folder;
  const auto first = folder.write("part1.tsv", "Good night.\tGute Nacht.\n");
  const auto second = folder.write("part2", "Thank you.\tDanke.\n");
  CHECK(read_corpus({first, second}).pairs == two_pairs());
  CHECK_THAT(notes_of(read_corpus({first, second})), mentions("both read as tables"));
  CHECK(read_corpus({first, second, first}).pairs.size() == 3);
  const auto csv = folder.write("a.csv", "en,de\nGood night.,Gute Nacht.\n");
  const auto json = folder.write("b.jsonl", R"({"de": "Danke.", "en": "Thank you."})");
  CHECK_THROWS_WITH(read_corpus({csv, json}), mentions("gives 'de' and 'en'"));
  CHECK(read_corpus({csv, json}, {.columns = {"en", "de"}}).pairs == two_pairs());
  CHECK(read_corpus({first, second}, {.format = TextOptions::Format::lines}).pairs ==
        LayoutPairs{{"Good night. Gute Nacht.", "Thank you. Danke."}});

  CHECK_THROWS_WITH(read_corpus({folder.write("en", "7\tYes.\n9\tNo.\n"),
                                 folder.write("de", "7\tJa.\n9\tNein.\n")}),
                    mentions("same first column") && mentions(".format = Format::lines"));
  CHECK(read_corpus({folder.write("en.csv", "Yes, sir.\n"), folder.write("de.csv", "Ja, Herr.\n")})
            .pairs == LayoutPairs{{"Yes, sir.", "Ja, Herr."}});
  CHECK(read_corpus({folder.write("in", "[2, 1]\n"), folder.write("out", "[1, 2]\n")}).pairs ==
        LayoutPairs{{"[2, 1]", "[1, 2]"}});
  CHECK_THROWS_WITH(read_corpus({first, second, folder.write("plain", "a\nb\n")}),
                    mentions("plain holds no sentence pairs"));
}

TEST_CASE("a spreadsheet's quoted TSV gives its cells, and other quotes stay text") {
  const std::string sheet =
      "\"He said \"\"stop\"\"\"\t\"Er sagte \"\"halt\"\"\"\r\n\"One\ntwo\"\tEins zwei\r\n";
  const LayoutPairs cells = {{"He said \"stop\"", "Er sagte \"halt\""}, {"One two", "Eins zwei"}};
  CHECK_THROWS_WITH(layout_in("a.txt", as_unicode_text(sheet)),
                    mentions(R"(add .encoding = "UTF-16")"));
  CHECK(layout_in("a.txt", as_unicode_text(sheet), {.encoding = "UTF-16"}).pairs == cells);
  CHECK(layout_in("a.tsv", sheet).pairs == cells);
  CHECK(layout_in("a.tsv", "a\t\"b\nc\"\nd\te\n").pairs == LayoutPairs{{"a", "b c"}, {"d", "e"}});
  CHECK(layout_in("a.tsv", "\"a\"\t\"b\"\n\"c\"\t\"d\"\n\"e\"\t\"f\"\n").pairs[0] ==
        TextPair{"a", "b"});

  const std::string comma = "\"Yes, sir.\"\tJawohl.\n";
  CHECK(layout_in("a.txt", as_unicode_text(comma), {.encoding = "UTF-16"}).pairs[0].source ==
        "Yes, sir.");
  const Corpus unclear = layout_in("a.tsv", comma);
  CHECK(unclear.pairs[0].source == "\"Yes, sir.\"");
  CHECK_THAT(notes_of(unclear), mentions(".delimiter = '\\t'"));
  CHECK(layout_in("a.tsv", comma, {.delimiter = '\t'}).pairs[0].source == "Yes, sir.");

  CHECK(layout_in("a.tsv", "\"Stop,\" he said.\t\"Halt\"\n").pairs ==
        LayoutPairs{{"\"Stop,\" he said.", "\"Halt\""}});
  CHECK(layout_in("a.tsv", "\"Go.\tGeh.\nalone\nNow.\"\tJetzt.\n").pairs.size() == 2);
  CHECK(layout_in("a.tsv", sheet, {.format = TextOptions::Format::tsv}).pairs[0].source ==
        "\"He said \"\"stop\"\"\"");
}

TEST_CASE("a TSV row with a tab inside a sentence is skipped and counted") {
  const Corpus corpus =
      layout_in("a.tsv",
                "Guten\tTag.\tHello.\nGood night.\tGute Nacht.\t\nThank you.\tDanke.\n"
                "Yes.\tJa.\nNo.\tNein.\n");
  CHECK(corpus.pairs.size() == 4);
  CHECK(corpus.pairs[0] == two_pairs()[0]);
  CHECK(corpus.skipped == std::map<std::string, int>{{"too many columns", 1}});
  CHECK(corpus.notes.empty());
}

TEST_CASE("a header row is not a pair, and a flag overrides the guess") {
  const std::string rows = "Good night.\tGute Nacht.\nThank you.\tDanke.\n";
  for (const char* header : {"en\tde\n", "English\tGerman\n", "source_text\ttarget_text\n",
                             "My phrases\n\nen-US\tde-DE\n", "Question 1\tAnswer 1\n"}) {
    CAPTURE(header);
    const Corpus corpus = layout_in("a.tsv", header + rows);
    CHECK(corpus.pairs == two_pairs());
    CHECK_THAT(notes_of(corpus), mentions(".header = false"));
    CHECK(layout_in("a.tsv", header + rows, {.columns = {"1", "2"}}).pairs == two_pairs());
    CHECK(layout_in("a.tsv", header + rows, {.header = false}).pairs.size() == 3);
  }
  const Corpus unknown = layout_in("a.tsv", "Vorne\tHinten\n" + rows);
  CHECK(unknown.pairs.size() == 3);
  CHECK_THAT(notes_of(unknown), mentions("give .header = true"));
  CHECK(layout_in("a.tsv", "Vorne\tHinten\n" + rows, {.header = true}).pairs == two_pairs());
  for (const char* first : {"no\tno\n", "hi\thallo\n", "no es\tit is\n"}) {
    CHECK(layout_in("a.tsv", first + rows).pairs.size() == 3);
  }
}

TEST_CASE("a CSV file is split at the delimiter that fits its rows") {
  const LayoutPairs pairs = {{"Yes, sir.", "Ja, Herr."}, {"No, sir.", "Nein, Herr."}};
  const std::string semicolons = "Yes, sir.;Ja, Herr.\nNo, sir.;Nein, Herr.\n";
  CHECK(layout_in("a.csv", semicolons, {.columns = {"1", "2"}}).pairs == pairs);
  CHECK(layout_in("a.csv", semicolons).pairs == pairs);
  CHECK(layout_in("a.csv", "Yes, sir.\tJa, Herr.\nNo, sir.\tNein, Herr.\n").pairs == pairs);
  CHECK(layout_in("a", "Yes, sir.|Ja, Herr.\nNo, sir.|Nein, Herr.\n", {.delimiter = '|'}).pairs ==
        pairs);
  const Corpus both = layout_in("a.csv", "x=1;y=2,set\nx=3;y=4,reset\n");
  CHECK(both.pairs[0] == TextPair{"x=1;y=2", "set"});
  CHECK_THAT(notes_of(both), mentions("split at commas, though semicolons fit too"));

  CHECK_THROWS_WITH(layout_in("pipe", semicolons), mentions(".format = Format::csv"));
  CHECK(layout_in("pipe", semicolons, {.format = TextOptions::Format::csv}).pairs == pairs);
}

TEST_CASE("tables and aligned files may end their lines with CR alone") {
  const TemporaryFolder folder;
  CHECK(layout_in("a.tsv", "Good night.\tGute Nacht.\rThank you.\tDanke.\r").pairs == two_pairs());
  CHECK(read_corpus({folder.write("en", "Good night.\rThank you."),
                     folder.write("de", "Gute Nacht.\nDanke.\n")})
            .pairs == two_pairs());
  CHECK_THROWS_WITH(layout_in("a.tsv", "a\tb\rc\td\re\tf\rg\th\ni\tj\n"), mentions("CR alone"));
}

TEST_CASE("any saved pairs read back exactly when nothing is left to guess") {
  const TemporaryFolder folder;
  const std::vector<std::string> cells = {"en", "de", "\"a\"", "\"\"\"\"", "7", "{\"a\":1}", "a;b"};
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    LayoutPairs pairs(1 + random.below(4));
    for (TextPair& pair : pairs) pair = {cells[random.below(7)], cells[random.below(7)]};
    std::string text;
    for (const TextPair& pair : pairs) text += fmt::format("{}\t{}\n", pair.source, pair.target);
    CHECK(read_corpus({folder.write("a.tsv", text)},
                      {.format = TextOptions::Format::tsv, .header = false})
              .pairs == pairs);
  }
}
