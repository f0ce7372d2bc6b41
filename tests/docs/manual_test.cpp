// The manual must not drift from the code, or from itself.

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <utility>

#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

namespace {

const std::filesystem::path project = HEED_SOURCE;

// The first group of each match, in each line outside the blocks of code.
std::vector<std::string> matches_in(const std::filesystem::path& file, const std::regex& pattern) {
  std::vector<std::string> found;
  std::istringstream lines(contents_of(file));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      while (std::getline(lines, line) && !line.starts_with("```")) continue;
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

std::set<std::string> headers_reached_by(const std::string& first) {
  static const std::regex include("^#include \"(.*)\"");
  std::set<std::string> reached;
  for (std::vector<std::string> waiting = {first}; !waiting.empty();) {
    const std::string header = waiting.back();
    waiting.pop_back();
    if (!reached.insert(header).second) continue;
    for (const std::string& next : matches_in(project / header, include)) waiting.push_back(next);
  }
  return reached;
}

// What starts a line is at namespace level: a type, an alias, a constant or a function.
std::vector<std::string> public_names_in(const std::string& header) {
  static const std::regex hidden("^(namespace (heed::)?detail[a-z:]*) \\{");
  static const std::regex declared(
      R"(^(?:class |struct |enum class |using |[a-zA-Z][^(=]*[ &*])(\w+)(?:\(| [={:]| final))");
  std::vector<std::string> names;
  std::istringstream lines(contents_of(project / header));
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (std::regex_search(line, match, hidden)) {
      const std::string closing = "}  // " + match.str(1);
      while (std::getline(lines, line) && line != closing) continue;
    } else if (std::regex_search(line, match, declared)) {
      if (match[1] != "heed" && match[1] != "operator") names.push_back(match[1]);
    }
  }
  return names;
}

std::set<std::string> words_of(const std::string& text) {
  std::set<std::string> words;
  std::string word;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0 || c == '_') {
      word += static_cast<char>(c);
    } else {
      words.insert(std::exchange(word, ""));
    }
  }
  return words;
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

TEST_CASE("the reference has every public name, under a header that gives it") {
  const std::string reference = contents_of(project / "docs/reference.md");

  // For each of the library's headers, the parts of the reference where its names may stand.
  std::map<std::string, std::string> parts;
  for (const auto& entry : std::filesystem::directory_iterator(project / "heed")) {
    const std::string topic = "heed/" + entry.path().filename().string();
    CAPTURE(topic);
    const std::size_t start = reference.find("\n## `<" + topic + ">`\n");
    REQUIRE(start != std::string::npos);
    for (const std::string& header : headers_reached_by(topic)) {
      parts[header] += reference.substr(start, reference.find("\n## ", start + 1) - start);
    }
  }
  for (const std::string& header : headers_reached_by("heed.hpp")) {
    parts[header] = reference.substr(0, reference.find("\n## `<heed/"));
  }

  int names = 0;
  for (const auto& [header, part] : parts) {
    const std::set<std::string> words = words_of(part);
    for (const std::string& name : public_names_in(header)) {
      CAPTURE(header, name);
      CHECK(words.contains(name));
      ++names;
    }
  }
  CHECK(names > 400);
}

TEST_CASE("the reading order has about as many lines as the manual says") {
  const std::string order = sections_of(project / "docs/architecture.md")["a-reading-order"];
  CHECK_THAT(order, mentions("about 3,000 lines"));
  CHECK_THAT(contents_of(project / "README.md"), mentions("about 3,000 lines"));

  const std::regex source(R"(\]\(\.\./([^)]+pp)\))");
  std::ptrdiff_t lines = 0;
  for (std::sregex_iterator at(order.begin(), order.end(), source), end; at != end; ++at) {
    CAPTURE(at->str(1));
    REQUIRE(std::filesystem::exists(project / at->str(1)));
    lines += std::ranges::count(contents_of(project / at->str(1)), '\n');
  }
  CHECK(lines > 2700);
  CHECK(lines < 3300);
}
