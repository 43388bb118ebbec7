// Borrowed masks whose true bytes are not 1.
#include <algorithm>
#include <sstream>

#include <support/arrays.hpp>
#include <support/files.hpp>

namespace weft_test {
namespace {

struct odd_mask {
  explicit odd_mask(const ints& shape) {
    constexpr std::array<uint8_t, 7> pattern{2, 0, 255, 0, 0, 128, 1};
    for (const int64_t i : reference::iota(reference::count({shape.begin(), shape.end()}))) {
      bytes.push_back(pattern[static_cast<std::size_t>(i % 7)]);
      truths.push_back(bytes.back() != 0 ? 1 : 0);
    }
    mask = borrow(reinterpret_cast<bool*>(bytes.data()), shape);
  }

  std::vector<uint8_t> bytes;
  std::vector<double> truths;
  tensor<bool> mask;
};

std::vector<double> bytes_of_mask(const tensor<bool>& mask) {
  const tensor<bool> on_host = mask.to(cpu());
  const auto* first = reinterpret_cast<const uint8_t*>(on_host.data());
  return {first, first + mask.size()};
}

TEST_CASE("operations read every byte but 0 as true", "[borrow][field]") {
  ON_EACH_DEVICE(dev);
  const odd_mask odd({1, 9, 300});
  const tensor<bool> mask = odd.mask.to(dev);
  const auto clean = make<bool>(mask.shape(), odd.truths, dev);
  CHECK(sum(mask).item() == std::count(odd.truths.begin(), odd.truths.end(), 1));
  CHECK(agrees(tensor<uint8_t>(mask), odd.truths));
  CHECK(agrees((mask && clean) * 1.0F, odd.truths));
  CHECK(agrees(mask == clean, std::vector<double>(odd.truths.size(), 1)));
  CHECK(agrees(argmax(mask, 2), values_of(argmax(clean, 2))));
  CHECK(agrees(tensor<uint8_t>(max_pool(mask, 2)), values_of(max_pool(clean, 2))));
  CHECK(bytes_of_mask(max_pool(mask, 2)) == values_of(max_pool(clean, 2)));
  CHECK(bytes_of_mask(mask.clone()) == odd.truths);
}

TEST_CASE("a mask's bytes leave weft as 0 and 1, for any strides", "[borrow][field]") {
  const odd_mask odd({20, 300});
  const auto clean = make<bool>({20, 300}, odd.truths);
  for (const int step : {1, -1, 2, 3, 4, 5}) {
    CAPTURE(step);
    const auto view = [&](const tensor<bool>& x) {
      return step < 0 ? x.flip(1) : x.slice(1, 0, 300, step);
    };
    CHECK(bytes_of_mask(view(odd.mask).clone()) == values_of(view(clean)));
  }
  CHECK(bytes_of_mask(odd.mask.transpose().contiguous()) == values_of(clean.transpose()));
  CHECK(bytes_of_mask(pad(odd.mask, {1}, {1}, border::reflect)) ==
        values_of(pad(clean, {1}, {1}, border::reflect)));
  CHECK(bytes_of_mask(topk(odd.mask, 2).values) == std::vector<double>(40, 1));

  const scratch_folder folder;
  save_npy(folder / "odd.npy", odd.mask);
  save_npy(folder / "clean.npy", clean);
  CHECK(bytes_in(folder / "odd.npy") == bytes_in(folder / "clean.npy"));
}

TEST_CASE("single elements of a mask are valid bools", "[borrow][field]") {
  const odd_mask odd(3);
  CHECK(std::bit_cast<uint8_t>(odd.mask(2)) == 1);
  CHECK((std::ostringstream() << odd.mask).str() == "[ True False  True]");
  for (const device& dev : test_devices()) {
    CHECK(std::bit_cast<uint8_t>(odd.mask.to(dev).select(0, 2).item()) == 1);
  }
  CHECK(std::bit_cast<uint8_t>(odd.mask.ref(2)) == 1);
}

}  // namespace
}  // namespace weft_test
