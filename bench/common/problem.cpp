#include "common/problem.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "problems/catalogue.hpp"

namespace bench {

std::int64_t problem::bytes() const {
  std::int64_t total = output.bytes();
  if (operation == "upload" || operation == "download") return total;
  for (const operand& input : inputs) total += input.bytes();
  return total;
}

answer sample_answer(const problem& work) {
  answer result;
  std::minstd_rand random;
  double largest = 0;
  const std::int64_t count = std::min<std::int64_t>(work.sample_count, work.output.size());
  for (std::int64_t sample = 0; sample < count; ++sample) {
    extents index;
    for (const std::int64_t extent : work.output.shape) {
      const std::int64_t corner = sample * (extent - 1);
      index.push_back(sample < 2 ? corner : static_cast<std::int64_t>(random()) % extent);
    }
    result.values.push_back(work.expected(work, index));
    result.indices.push_back(index);
    largest = std::max(largest, std::abs(result.values.back()));
  }
  result.allowed_error = largest * work.tolerance;
  if (work.output.element == type::f16) result.allowed_error += largest * 5e-3;
  if (work.output.element == type::u8) result.allowed_error += 1.5;
  return result;
}

void check(const problem& work, const void* output) {
  const answer right = sample_answer(work);
  for (std::size_t i = 0; i < right.values.size(); ++i) {
    const double got = work.output.read(output, work.output.offset(right.indices[i]));
    if (std::abs(got - right.values[i]) <= right.allowed_error) continue;
    std::string message = "wrong value at";
    for (const std::int64_t position : right.indices[i]) message += " " + std::to_string(position);
    throw std::runtime_error(message + ": " + std::to_string(got) + " for " +
                             std::to_string(right.values[i]));
  }
}

const std::vector<problem>& all_problems() {
  static const catalogue all = [] {
    catalogue list;
    for (const auto add : {add_products, add_deconvolutions, add_resizes, add_reductions,
                           add_elementwise, add_layers, add_networks, add_fixed_costs}) {
      add(list);
    }
    return list;
  }();
  return all;
}

}  // namespace bench
