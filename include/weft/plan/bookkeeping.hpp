// The one lock around buffer pools and caches. It is only held for a few list operations.
#pragma once

#include <pthread.h>

namespace weft::detail {

class bookkeeping_lock {
 public:
  bookkeeping_lock() {
    // Taken across fork(), so that a child never inherits it locked by a thread that it lacks.
    [[maybe_unused]] static const int registered = pthread_atfork(lock, unlock, unlock);
    lock();
  }
  ~bookkeeping_lock() { unlock(); }
  bookkeeping_lock(const bookkeeping_lock&) = delete;
  bookkeeping_lock& operator=(const bookkeeping_lock&) = delete;

 private:
  static void lock() { pthread_mutex_lock(&mutex); }
  static void unlock() { pthread_mutex_unlock(&mutex); }

  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace weft::detail
