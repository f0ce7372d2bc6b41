// The manual must not drift from the code, or from itself.

#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

namespace {

const std::filesystem::path project = HEED_SOURCE;

// The first group of each match, in each line outside the blocks that `opens` and `closes` bound.
std::vector<std::string> matches_in(const std::filesystem::path& file, const std::regex& pattern,
                                    const char* opens = "```", const char* closes = "```") {
  std::vector<std::string> found;
  std::istringstream lines(contents_of(file));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(opens)) {
      while (std::getline(lines, line) && !line.starts_with(closes)) continue;
    }
    for (std::sregex_iterator at(line.begin(), line.end(), pattern), end; at != end; ++at) {
      found.push_back(at->str(1));
    }
  }
  return found;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

// The text under each heading, by the heading's anchor.
std::map<std::string, std::string> sections_of(const std::filesystem::path& page) {
  std::map<std::string, std::string> sections;
  std::istringstream lines(lower_case(contents_of(page)));
  std::string anchor;
  bool in_code = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) in_code = !in_code;
    if (!in_code && line.starts_with('#')) {
      anchor.clear();
      for (const unsigned char c : line.substr(line.find(' ') + 1)) {
        if (c == ' ' || c == '-') anchor += '-';
        if (std::isalnum(c) != 0) anchor += static_cast<char>(c);
      }
    }
    sections[anchor] += line + '\n';
  }
  return sections;
}

void add_reached_headers(const std::string& header, std::set<std::string>& headers) {
  static const std::regex include("^#include \"(.*)\"");
  if (!headers.insert(header).second) return;
  for (const std::string& next : matches_in(project / header, include)) {
    add_reached_headers(next, headers);
  }
}

}  // namespace

TEST_CASE("every link in the manual and the course leads to a file and a heading") {
  const std::regex link(R"(\]\(([^): ]+)\))");
  int links = 0;
  for (const char* folder : {".", "docs", "tutorials"}) {
    for (const auto& entry : std::filesystem::directory_iterator(project / folder)) {
      if (entry.path().extension() != ".md") continue;
      for (const std::string& target : matches_in(entry.path(), link)) {
        CAPTURE(entry.path(), target);
        const std::size_t hash = target.find('#');
        const auto file = hash == 0 ? entry.path() : project / folder / target.substr(0, hash);
        CHECK(std::filesystem::exists(file));
        if (hash != std::string::npos) CHECK(sections_of(file).contains(target.substr(hash + 1)));
        ++links;
      }
    }
  }
  CHECK(links > 100);
}

TEST_CASE("each term of the glossary links to the section that defines it, in bold") {
  const std::regex entry(R"(- \[(\*\*.+\*\*)\]\(([^#]+)#([^)]+)\): .+)");
  std::istringstream lines(contents_of(project / "tutorials/glossary.md"));
  std::set<std::string> terms;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("- ")) continue;
    CAPTURE(line);
    std::smatch parts;
    REQUIRE(std::regex_match(line, parts, entry));
    const std::string term = lower_case(parts[1]);
    const std::string section = sections_of(project / "tutorials" / parts.str(2))[parts[3]];
    CHECK(section.find(term) != std::string::npos);
    CHECK(terms.insert(term).second);
  }
  CHECK(terms.size() > 100);
}

TEST_CASE("the reference has every public name") {
  const std::string reference = contents_of(project / "docs/reference.md");
  std::set<std::string> words, headers;
  std::string word;
  for (const unsigned char c : reference) {
    if (std::isalnum(c) != 0 || c == '_') {
      word += static_cast<char>(c);
    } else {
      words.insert(std::exchange(word, ""));
    }
  }

  // What starts a line is at namespace level: a type, an alias, a constant or a function.
  const std::regex declared(
      R"(^(?:class |struct |enum class |using |[a-zA-Z][^(=]*[ &*])(\w+)(?:\(| [={:]| final))");
  add_reached_headers("heed.hpp", headers);
  for (const auto& topic : std::filesystem::directory_iterator(project / "heed")) {
    add_reached_headers("heed/" + topic.path().filename().string(), headers);
  }
  int names = 0;
  for (const std::string& header : headers) {
    if (contents_of(project / header).find("namespace heed::detail {") != std::string::npos) {
      continue;
    }
    for (const std::string& name :
         matches_in(project / header, declared, "namespace detail {", "}  // namespace detail")) {
      if (name == "heed" || name == "operator") continue;
      CAPTURE(header, name);
      CHECK(words.contains(name));
      ++names;
    }
  }
  CHECK(names > 300);
}
