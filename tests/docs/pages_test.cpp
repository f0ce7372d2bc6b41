// The tutorials' pages quote code, and must not drift from it.
//   ```cpp FILE   is a run of FILE's lines, whatever their indentation
//   ```diff       is an exercise's answer: its "-" and " " lines are a run of the tutorial's own

#include <sstream>

#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

namespace {

namespace fs = std::filesystem;

const fs::path root = HEED_SOURCE;

std::string without_indentation(const std::string& text) {
  std::string result = "\n";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines >> std::ws, line);) result += line + '\n';
  return result;
}

struct Block {
  std::string info, code;
};

std::vector<Block> code_blocks(const std::string& page) {
  std::vector<Block> blocks;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("```")) continue;
    Block& block = blocks.emplace_back(Block{line.substr(3), ""});
    while (std::getline(lines, line) && line != "```") {
      if (block.info != "diff") {
        block.code += line + '\n';
      } else if (!line.empty() && line[0] != '+') {
        block.code += line.substr(1) + '\n';
      }
    }
  }
  return blocks;
}

bool is_quoted_from(const Block& block, const fs::path& source) {
  const std::string code = without_indentation(contents_of(source));
  return !block.code.empty() && code.find(without_indentation(block.code)) != std::string::npos;
}

std::vector<fs::path> tutorial_sources() {
  std::vector<fs::path> sources;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / "tutorials")) {
    const fs::path& path = entry.path();
    if (path.extension() == ".cpp" && std::isdigit(path.filename().string()[0]) != 0) {
      sources.push_back(path);
    }
  }
  REQUIRE(sources.size() >= 10);
  return sources;
}

std::string page_of(fs::path source) { return contents_of(source.replace_extension(".md")); }

}  // namespace

TEST_CASE("the code in the pages is the code in the sources") {
  for (const fs::path& source : tutorial_sources()) {
    int quotations = 0;
    for (const Block& block : code_blocks(page_of(source))) {
      if (!block.info.starts_with("cpp") && block.info != "diff") continue;
      CAPTURE(source, block.info, block.code);
      REQUIRE(block.info != "cpp");  // it must name its file
      const fs::path quoted = block.info == "diff" ? source : root / block.info.substr(4);
      CHECK(is_quoted_from(block, quoted));
      ++quotations;
    }
    CHECK(quotations > 0);
  }
}

TEST_CASE("the code in the manual is the code in the files that it names") {
  const char* page = GENERATE("docs/guide.md", "docs/attention.md");
  int quotations = 0;
  for (const Block& block : code_blocks(contents_of(root / page))) {
    if (!block.info.starts_with("cpp ")) continue;
    CAPTURE(page, block.code);
    CHECK(is_quoted_from(block, root / block.info.substr(4)));
    ++quotations;
  }
  CHECK(quotations > 0);
}

TEST_CASE("each page is in the course, and has a diagram, a result and questions") {
  const std::string course = contents_of(root / "tutorials/README.md");
  for (const fs::path& source : tutorial_sources()) {
    CAPTURE(source);
    CHECK_THAT(course, mentions(source.stem().string() + ".md"));
    for (const char* part : {"_diagram", "```text", "<details>"}) {
      CAPTURE(part);
      CHECK(page_of(source).find(part) != std::string::npos);
    }
  }
}

TEST_CASE("each answer that changes a program states an outcome to check") {
  int answers = 0;
  for (const fs::path& source : tutorial_sources()) {
    CAPTURE(source);
    const std::string page = without_indentation(page_of(source));
    for (std::size_t at = 0; (at = page.find("\n```diff\n", at)) != std::string::npos; ++answers) {
      at = page.find("\n```\n", at) + 4;
      CHECK(page.substr(at).starts_with("\n<!-- outcome: "));
    }
  }
  CHECK(answers >= 10);
}

TEST_CASE("no tutorial speaks of the tests' short runs") {
  for (const fs::path& source : tutorial_sources()) {
    CAPTURE(source);
    CHECK_THAT(contents_of(source), !mentions("lesson.brief"));
  }
}
