// Work too small to matter, transfers, and the machine's own limits.
#include "problems/catalogue.hpp"

namespace bench {
namespace {

constexpr std::int64_t mebi = 1 << 20;

double copied_at(const problem& work, const extents& index) {
  return work.inputs[0].at(index);
}

problem make_copy(const std::string& name, const std::string& operation, std::int64_t bytes) {
  const operand x = dense(type::f32, {bytes / 4}, 1);
  return {.name = name, .operation = operation, .inputs = {x}, .output = x, .expected = copied_at};
}

}  // namespace

problem as_overhead(problem work) {
  work.name = "overheads/tiny/" + work.name;
  work.operation = "tiny_" + work.operation;
  work.method = timing::host_only;
  return work;
}

void add_fixed_costs(catalogue& list) {
  list.push_back(as_overhead(make_elementwise("assign16", "contiguous", 4)));
  list.push_back(as_overhead(make_product("matmul16", type::f32, {16, 16, 16})));

  for (const std::string direction : {"upload", "download"}) {
    for (const std::int64_t size : {16, 256}) {
      const std::string name = "transfers/" + direction + "/" + std::to_string(size) + "MiB";
      list.push_back(make_copy(name, direction, size * mebi));
      list.back().method = timing::each_call;
    }
  }

  list.push_back(make_copy("machine/limit/copy", "copy", 512 * mebi));
  list.push_back({.name = "machine/limit/read",
                  .operation = "read",
                  .inputs = {dense(type::f32, {64 * mebi}, 1)},
                  .sample_count = 0});
  list.push_back(
      {.name = "machine/limit/fma", .operation = "fma", .flops = 2e9, .sample_count = 0});
}

}  // namespace bench
