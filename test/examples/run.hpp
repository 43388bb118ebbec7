// Runs an example as a user would.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <vector>

#include <support/files.hpp>
#include <support/test.hpp>

namespace weft_test {

struct finished_run {
  int status = 0;  // negative after a signal
  std::string output;
  std::string errors;
  long peak_kilobytes = 0;

  explicit operator bool() const { return status == 0; }
  friend std::ostream& operator<<(std::ostream& stream, const finished_run& run) {
    return stream << "exit status " << run.status << '\n' << run.output << run.errors;
  }
};

inline finished_run run_command(std::vector<std::string> words) {
  const scratch_folder folder;
  const std::string output = folder / "output";
  const std::string errors = folder / "errors";
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files{};
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                     0600);
  ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT,
                                     0600);
  pid_t child = 0;
  const int refusal =
      ::posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&files);
  REQUIRE(refusal == 0);

  int status = 0;
  rusage used{};
  REQUIRE(::wait4(child, &status, 0, &used) == child);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), bytes_in(output),
          bytes_in(errors), used.ru_maxrss};
}

// The WEFT_DEVICE of each device under test.
inline std::vector<std::string> device_settings() {
  const char* listed = std::getenv("WEFT_TEST_DEVICES");
  std::istringstream list(listed != nullptr ? listed : DEFAULT_DEVICES);
  std::vector<std::string> settings;
  for (std::string setting; std::getline(list, setting, ',');) settings.push_back(setting);
  return settings;
}

inline finished_run run_example(const std::string& name, const std::string& device,
                                std::vector<std::string> arguments = {}) {
  arguments.insert(arguments.begin(), {"env", "WEFT_DEVICE=" + device, EXAMPLES_FOLDER "/" + name});
  return run_command(arguments);
}

// The number that follows `label` in the text.
inline double number_after(const std::string& text, const std::string& label) {
  REQUIRE(mentions(text, {label}));
  return std::stod(text.substr(text.find(label) + label.size()));
}

}  // namespace weft_test
