#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/temporary_folder.hpp"

extern char** environ;

struct ProgramResult {
  int status = 0;  // the exit status, or 128 + the signal that ended it
  std::string out;
  std::string err;
};

// The heed program, started with no shell in between and `input` as its standard input.
class RunningProgram {
 public:
  explicit RunningProgram(std::vector<std::string> arguments, const std::string& input = "",
                          const char* program = HEED_PROGRAM) {
    arguments.insert(arguments.begin(), program);
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);

    const std::string in = files_.write("in", input), out = files_ / "out", err = files_ / "err";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, in.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);
    const int failure = posix_spawn(&id_, program, &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) throw std::runtime_error("cannot start " + arguments[0]);
  }

  pid_t id() const { return id_; }
  std::string err_so_far() const { return contents_of(files_ / "err"); }

  ProgramResult finish() const {
    int status = 0;
    waitpid(id_, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            contents_of(files_ / "out"), err_so_far()};
  }

 private:
  TemporaryFolder files_;
  pid_t id_ = 0;
};

// run_program({"score", hypotheses, references}).out
inline ProgramResult run_program(const std::vector<std::string>& arguments,
                                 const std::string& input = "") {
  return RunningProgram(arguments, input).finish();
}
