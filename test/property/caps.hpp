// Aborts the program when one case takes too much memory or time.
//
// A thread watches resident memory and processor time. Unlike limits on the address space or the
// clock, those mean the same under sanitizers and emulators, and on a busy machine.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace property {

class caps {
 public:
  caps(double mebibytes, double seconds);
  ~caps();
  caps(const caps&) = delete;
  caps& operator=(const caps&) = delete;

  void start_case();
  // Raises this case's cap by what the test itself needs for a buffer, in its copies as doubles.
  void allow_buffer(std::int64_t elements);

 private:
  struct usage {
    double mebibytes;
    double seconds;

    static usage now();
  };

  void watch();

  const usage allowed_;
  usage at_start_ = usage::now();
  bool is_over_ = false;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::thread watcher_{[this] { watch(); }};
};

}  // namespace property
