#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "autograd/error.hpp"
#include "datasets/corpus.hpp"
#include "datasets/text_file.hpp"

// What the tutorials share, so that each can keep to its one idea: the command line, pictures,
// and the verdict. None of it is part of the library.
struct Lesson {
  using Paths = std::vector<std::filesystem::path>;

  std::uint64_t seed = 1;    // it has already been given to manual_seed()
  bool brief = false;        // --short: only enough training to show that the model learns
  Paths files, valid, test;  // the reader's own data; empty means the bundled data
  heed::CorpusOptions format;
  std::map<std::string, std::string> options;  // the values of Usage::options; "" if not given
  std::filesystem::path folder;                // for pictures and models
  int chosen_epochs = 0;                       // --epochs

  // How long to train: --epochs if it was given, or else whichever of these applies.
  int epochs(int usual, int when_brief, int on_own_files) const;
  heed::TextOptions text() const { return {format.encoding}; }

  // What the value of an option stands for. The first is the default.
  template <class T>
  T choice(const std::string& flag, const std::vector<std::pair<std::string, T>>& names) const {
    const std::string& given = options.at(flag);
    for (const auto& [name, value] : names) {
      if (given.empty() || given == name) return value;
    }
    throw heed::Error(fmt::format("{} cannot be {}; see --help", flag, given));
  }

  // Writes a file in `folder`, and says so.
  void save(const std::string& name, const std::string& contents) const;

  // Prints whether the numbers bear out what the tutorial's page says. The pages speak of a whole
  // run on the bundled data, so for any other run this prints nothing.
  void claim(bool holds, const std::string& what) const;

  // Prints the last line. It is an error if the measure did not move by `needed`, which is negative
  // for a loss. On the reader's own files, any move in that direction will do.
  void learned(const std::string& measure, double before, double after, double needed) const;
};

// An error if there are several.
const std::filesystem::path& only_file(const Lesson::Paths& files);

struct Usage {
  std::string files = {};                           // what FILES are; empty if it takes none
  std::map<std::string, std::string> options = {};  // more flags for FILES, with their help
};

// Reads the command line, runs `body`, and returns the exit status.
int run_lesson(int argc, char** argv, const std::function<void(const Lesson&)>& body,
               const Usage& usage = {});
