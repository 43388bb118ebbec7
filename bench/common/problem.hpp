// One piece of work that weft and its peers are timed on, with the answer that they must give.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/operand.hpp"

namespace bench {

// How a device with a queue is timed.
enum class timing {
  queued,            // 20 calls and a sync
  each_call,         // one call and a sync
  host_only,         // 20 calls; the sync is not counted
  host_of_one_call,  // likewise, for a call whose launches would fill the queue if repeated
};

struct answer {
  std::vector<extents> indices;
  std::vector<double> values;
  double allowed_error = 0;
};

struct problem {
  std::string name;  // family/variant/shape
  std::string operation;
  std::vector<operand> inputs{};
  operand output{};
  std::map<std::string, std::int64_t> options{};
  double flops = 0;
  timing method = timing::queued;

  // One element of the output, by plain loops in double.
  double (*expected)(const problem&, const extents& index) = nullptr;
  int sample_count = 200;
  answer recorded{};        // instead, for work that is too large for plain loops
  double tolerance = 1e-4;  // as a share of the largest sample; coarse output types add to it

  int option(const std::string& key) const { return static_cast<int>(options.at(key)); }
  // Each input and the output, once; for a transfer, what crosses the bus.
  std::int64_t bytes() const;
};

// For an output whose largest magnitude is `largest`.
double allowed_error(const problem& work, double largest);

// The first and last elements, and others at random.
answer sample_answer(const problem& work);

// Throws unless `output` holds the answer.
void check(const problem& work, const void* output);

const std::vector<problem>& all_problems();

}  // namespace bench
