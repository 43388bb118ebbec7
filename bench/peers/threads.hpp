#pragma once

namespace bench {

// How many threads OpenMP starts.
inline int thread_count() {
  int count = 0;
#pragma omp parallel reduction(+ : count)
  ++count;
  return count;
}

}  // namespace bench
