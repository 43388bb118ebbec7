// One formula over small and middling matrices goes past the planner, in bands among the threads.
#include <system/workload.hpp>

namespace weft_test {
namespace {

TEST_CASE("bands cover operands of every layout, and may be written in place", "[threads]") {
  const thread_count threads(GENERATE(1, 3));
  const auto [rows, columns] =
      GENERATE(std::pair{1, 70'001}, std::pair{251, 253}, std::pair{64, 64}, std::pair{20'001, 3},
               std::pair{5, 9001}, std::pair{33, 129});
  const auto x = noise({rows, columns}, 1);
  const auto wide = noise({rows, 2 * columns}, 2);
  for (const tensor<float>& other :
       {noise({rows, columns}, 3), noise({columns}, 4), noise({rows, 1}, 5), noise({}, 6),
        noise({columns, rows}, 7).transpose(), wide.slice(1, 0, columns),
        wide.slice(1, 1, 2 * columns, 2), x.flip(0), x.flip(1)}) {
    CAPTURE(num_threads(), x.shape(), other.shape(), other.strides());
    const reference::array expected = array_of(x) * array_of(other) + array_of(x);
    CHECK(matches(eval(x * other + x), expected));
    const tensor<float> y = x.clone();
    CHECK(matches(y.assign(y * other + y), expected));
    const tensor<half> narrow = x;
    CHECK(matches(narrow.assign(narrow * other + narrow), expected));
  }
}

TEST_CASE("an element's bits do not depend on the band or the step that it falls in", "[bits]") {
  const auto values = random_floats({4, 60'000});
  const auto from = [&](int first) {
    const auto part = [&](int row) { return values.select(0, row).slice(0, first, 60'000); };
    return eval(part(0) * part(1) + part(2) * part(3));
  };
  const tensor<float> whole = from(0);
  const thread_count threads(7);
  for (const int first : {4, 8, 16, 59'960}) {
    CHECK(from(first).to_vector() == whole.slice(0, first, 60'000).to_vector());
  }
}

}  // namespace
}  // namespace weft_test
