#include <weft/interop/dlpack.hpp>

#include <support/test.hpp>

namespace {

// A tensor as another library would hand it over.
struct foreign_tensor {
  std::array<float, 7> values{-1, 0, 1, 2, 3, 4, 5};
  std::array<std::int64_t, 2> shape{2, 3};
  int deletions = 0;
  DLManagedTensor managed{
      {values.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, sizeof(float)},
      this,
      [](DLManagedTensor* self) { ++static_cast<foreign_tensor*>(self->manager_ctx)->deletions; }};
};

}  // namespace

TEST_CASE("from_dlpack shares the memory, and gives it back after the last view") {
  foreign_tensor foreign;
  auto whole = weft::from_dlpack<float>(&foreign.managed);
  CHECK(whole.data() == &foreign.values[1]);
  CHECK(weft_test::agrees(whole, {0, 1, 2, 3, 4, 5}));
  auto row = whole.select(0, 1);
  whole = weft::tensor<float>();
  row.ref(2) = 9;
  CHECK(foreign.values[6] == 9);
  CHECK(foreign.deletions == 0);
  row = weft::tensor<float>();
  CHECK(foreign.deletions == 1);
}

TEST_CASE("from_dlpack leaves what it refuses with the caller") {
  foreign_tensor foreign;
  DLTensor& given = foreign.managed.dl_tensor;
  CHECK_FAILS(weft::from_dlpack<weft::half>(&foreign.managed), "got float32", "float16");
  given.byte_offset = 1;
  CHECK_FAILS(weft::from_dlpack<float>(&foreign.managed), "not aligned");
  given.ndim = 9;
  CHECK_FAILS(weft::from_dlpack<float>(&foreign.managed), "shape_error", "rank 9");
  given.device.device_type = kDLCUDA;
  CHECK_FAILS(weft::from_dlpack<float>(&foreign.managed), "device_error", "needs CPU memory");
  CHECK_FAILS(weft::from_dlpack<float>(static_cast<DLManagedTensor*>(nullptr)), "null pointer");
  CHECK(foreign.deletions == 0);
}

TEST_CASE("to_dlpack describes a view, and keeps its memory alive") {
  const std::int64_t bytes_before = weft::cpu().stats().bytes_in_use;
  DLManagedTensor* managed =
      weft::to_dlpack(weft::arange<std::int16_t>(6).reshape({2, 3}).transpose().flip(0));
  const DLTensor& lent = managed->dl_tensor;
  CHECK((lent.dtype.code == kDLInt && lent.dtype.bits == 16 && lent.dtype.lanes == 1));
  REQUIRE(lent.ndim == 2);
  CHECK(weft::ints{lent.shape[0], lent.shape[1]} == weft::ints{3, 2});
  CHECK(weft::ints{lent.strides[0], lent.strides[1]} == weft::ints{-1, 3});
  CHECK(*static_cast<const std::int16_t*>(lent.data) == 2);
  CHECK(weft::cpu().stats().bytes_in_use > bytes_before);
  CHECK(weft_test::agrees(weft::from_dlpack<std::int16_t>(managed), {2, 5, 1, 4, 0, 3}));
  CHECK(weft::cpu().stats().bytes_in_use == bytes_before);
}

TEST_CASE("to_dlpack refuses what the receiver could not use safely") {
  ON_EACH_DEVICE(dev);
  const auto x = weft::arange<float>(3, dev);
  CHECK_FAILS(weft::to_dlpack(weft::freeze(x)), "to_dlpack", "frozen");
  if (dev != weft::cpu()) CHECK_FAILS(weft::to_dlpack(x), "device_error: to_dlpack");
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("versioned DLPack carries the read-only mark both ways") {
  const auto x = weft::arange<float>(3);
  weft::from_dlpack<float>(weft::to_dlpack_versioned(x)).ref(0) = 7;
  CHECK(x(0) == 7);
  const auto frozen = weft::from_dlpack<float>(weft::to_dlpack_versioned(weft::freeze(x)));
  CHECK(weft_test::agrees(frozen, {7, 1, 2}));
  CHECK_FAILS(frozen.ref(0), "read-only");
}
#endif
