// Telling the time, and how much of it is left.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>

class stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

// Silent for short work. It rewrites one line on a terminal, and adds a few lines to a log.
class progress_line {
 public:
  void operator()(double done) {
    const double elapsed = watch_.seconds();
    if (done >= 1 && shown_ && on_terminal_) std::fputs("\r\x1b[K", stderr);
    if (done >= 1 || elapsed < next_time_) return;
    std::fprintf(stderr, "%sprogress   %d%%, about %.0f s left%s", on_terminal_ ? "\r" : "",
                 static_cast<int>(100 * done), elapsed / done - elapsed,
                 on_terminal_ ? "\x1b[K" : "\n");
    next_time_ = elapsed + (on_terminal_ ? 0.25 : 5);
    shown_ = true;
  }

 private:
  stopwatch watch_;
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  double next_time_ = 2;
};
