// The library can be read from the bottom up, because nothing includes what comes after it.

#include <sstream>
#include <string_view>

#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

namespace {

// A file belongs to the longest of these that its path starts with.
constexpr std::string_view include_order[] = {"autograd/error.",
                                              "autograd/runtime.hpp",
                                              "autograd/kernels/",
                                              "autograd/",
                                              "nn/",
                                              "nn/zoo/",
                                              "nn/io/",
                                              "optim/",
                                              "heed_core.hpp",
                                              "viz/",
                                              "datasets/option_name.",
                                              "datasets/text/",
                                              "datasets/tokenizers/",
                                              "datasets/",
                                              "models/io/",
                                              "models/",
                                              "training/",
                                              "heed.hpp",
                                              "heed/",
                                              "cli/"};

// -1 for a file outside the library and the program.
int place_in_order(std::string_view file) {
  int place = -1;
  for (int i = 0; i < std::ssize(include_order); ++i) {
    const bool longer = place < 0 || include_order[i].size() > include_order[place].size();
    if (file.starts_with(include_order[i]) && longer) place = i;
  }
  return place;
}

bool may_include(std::string_view file, std::string_view header) {
  return place_in_order(header) >= 0 && place_in_order(header) <= place_in_order(file);
}

}  // namespace

TEST_CASE("a folder includes only itself and those before it") {
  CHECK_FALSE(may_include("autograd/kernels/gemm.cpp", "autograd/tensor.hpp"));
  CHECK_FALSE(may_include("nn/linear.cpp", "nn/zoo/glimpse.hpp"));
  CHECK_FALSE(may_include("training/train.cpp", "tests/support/catch.hpp"));

  const std::filesystem::path root = HEED_SOURCE;
  constexpr std::string_view directive = "#include \"";
  int includes = 0;
  for (const char* folder :
       {"autograd", "nn", "optim", "viz", "datasets", "models", "training", "heed", "cli"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
      if (!entry.path().string().ends_with("pp")) continue;
      const std::string file = entry.path().lexically_relative(root).string();
      std::istringstream lines(contents_of(entry.path()));
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with(directive)) continue;
        const std::string header = line.substr(directive.size());
        CAPTURE(file, line);
        CHECK(may_include(file, header));
        ++includes;
      }
    }
  }
  CHECK(includes > 1000);
}
