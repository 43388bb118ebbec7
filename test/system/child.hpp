// Runs part of a test in a forked child.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

namespace weft_test {

// What `action` returned, from 0 to 255; or -1 if the child threw, crashed or hung.
inline int status_of_child(const std::function<int()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(300);
    try {
      _exit(action());
    } catch (...) {
      std::raise(SIGKILL);
    }
  }
  int status = 0;
  const bool ended = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
  return ended ? WEXITSTATUS(status) : -1;
}

}  // namespace weft_test
