// Tensors on the caller's memory.
#include <array>
#include <memory>

#include <support/arrays.hpp>

namespace weft_test {
namespace {

TEST_CASE("borrow wraps memory without copying it", "[borrow]") {
  std::array<float, 8> memory{0, 1, 2, 3, 4, 5, 6, 7};
  auto rows = borrow(memory.data(), {2, 3}, {4, 1});
  CHECK(rows.data() == memory.data());
  rows += 10;
  CHECK(agrees(borrow(memory.data(), {2, 4}), {10, 11, 12, 3, 14, 15, 16, 7}));
  CHECK(agrees(borrow(&memory[7], {2}, {-4}), {7, 3}));
}

TEST_CASE("the owner of borrowed memory lives as long as its views and expressions", "[borrow]") {
  auto owner = std::make_shared<std::array<float, 2>>(std::array<float, 2>{1, 2});
  const std::weak_ptr watcher = owner;
  lazy<float> kept = borrow(owner->data(), {2}, {1}, owner).flip(0) * 2.0F;
  owner.reset();
  CHECK_FALSE(watcher.expired());
  CHECK(agrees(kept, {4, 2}));
  kept = ramp({1});
  CHECK(watcher.expired());
}

TEST_CASE("memory borrowed through a pointer to const is read-only", "[borrow][messages]") {
  const std::array<float, 2> memory{1, 2};
  tensor<float> x = borrow(memory.data(), {2});
  CHECK(agrees(x + x, {2, 4}));
  CHECK_FAILS(x.assign(0), "error: assign", "read-only", "const");
  CHECK_FAILS(x.flip(0).assign(0), "error: assign", "read-only");
  CHECK_FAILS(x.ref(0), "error: ref", "read-only");
  CHECK_FAILS(x.mutable_data(), "error: mutable_data", "read-only");
  CHECK_FAILS(x.copy_from(ramp({2})), "error: copy_from", "read-only");
  CHECK(x.clone().mutable_data() != nullptr);
}

TEST_CASE("borrow checks its description", "[borrow][messages]") {
  float value = 0;
  CHECK_FAILS(borrow(&value, {1, 1}, {1}), "shape_error: borrow: shape [1, 1] needs 2 strides");
  CHECK_FAILS(borrow(&value, {4}, {INT64_MAX / 2}), "shape_error: borrow: strides", "overflow");
  CHECK_FAILS(borrow(static_cast<float*>(nullptr), {1}), "error: borrow", "null");
  CHECK_FAILS(borrow(reinterpret_cast<float*>(reinterpret_cast<char*>(&value) + 1), {0}),
              "error: borrow: the pointer is not aligned for float");
  CHECK(borrow(static_cast<float*>(nullptr), {0, 3}).size() == 0);
}

}  // namespace
}  // namespace weft_test
