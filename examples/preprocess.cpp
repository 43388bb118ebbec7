// Turns a camera's BGR frames into a detector's input: letterboxed to 640 x 640, normalised, and
// laid out as half NCHW. After the first frames it allocates nothing.
//
//   preprocess FRAME.npy RESULT.npy      the frame is [height, width, 3] of uint8
#include <algorithm>
#include <iostream>
#include <vector>

#include <weft/core.hpp>

#include "common/file_arguments.hpp"
#include "common/pick_device.hpp"

constexpr std::int64_t side = 640;

class preprocessor {
 public:
  preprocessor(std::int64_t height, std::int64_t width, const weft::device& dev)
      : frame_(weft::empty<std::uint8_t>({height, width, 3}, dev)),
        mean_(weft::from_values<float>({3, 1, 1}, {0.485F, 0.456F, 0.406F}, dev)),
        deviation_(weft::from_values<float>({3, 1, 1}, {0.229F, 0.224F, 0.225F}, dev)),
        input_(weft::empty<weft::half>({1, 3, side, side}, dev)) {
    // The grey bars are painted once. Each frame overwrites only the window between them.
    input_.assign((114.0F / 255 - mean_) / deviation_);
    const std::int64_t longer = std::max({height, width, std::int64_t{1}});
    window_ = input_.select(0, 0);
    for (const int axis : {1, 2}) {
      const std::int64_t extent = frame_.shape()[axis - 1];
      const std::int64_t fitted = std::max<std::int64_t>((extent * side + longer / 2) / longer, 1);
      window_ = window_.slice(axis, (side - fitted) / 2, (side + fitted) / 2);
    }
  }

  // `result` has room for 3 x 640 x 640 values.
  void operator()(const std::uint8_t* bgr, std::int64_t row_bytes, weft::half* result) {
    frame_.copy_from(weft::borrow(bgr, frame_.shape(), {row_bytes, 3, 1}));
    const auto rgb = weft::cast<float>(frame_.flip(2).permute({2, 0, 1}));
    const auto fitted = weft::resize(rgb, {window_.shape()[1], window_.shape()[2]});
    window_.assign((fitted / 255 - mean_) / deviation_);  // one pass, from bytes to half
    weft::borrow(result, input_.shape()).copy_from(input_);
  }

 private:
  weft::tensor<std::uint8_t> frame_;
  weft::tensor<float> mean_;
  weft::tensor<float> deviation_;
  weft::tensor<weft::half> input_;
  weft::tensor<weft::half> window_;
};

int main(int argc, char** argv) try {
  const auto files = parse_files(argc, argv, "Turns a camera's frame into a detector's input.",
                                 {{"FRAME", ".npy: [height, width, 3] of uint8, in BGR order"},
                                  {"RESULT", ".npy: [1, 3, 640, 640] of half"}});
  if (!files) return 0;
  const weft::device dev = pick_device();

  // A stand-in for the camera's buffer, whose rows are padded to a multiple of 64 bytes.
  const auto picture = weft::load_npy<std::uint8_t>(files->at(0));
  const std::int64_t height = picture.shape()[0];
  const std::int64_t width = picture.shape()[1];
  const std::int64_t row_bytes = (3 * width + 63) / 64 * 64;
  std::vector<std::uint8_t> camera(static_cast<std::size_t>(height * row_bytes));
  weft::borrow(camera.data(), {height, width, 3}, {row_bytes, 3, 1}).copy_from(picture);

  preprocessor preprocess(height, width, dev);
  std::vector<weft::half> result(3 * side * side);
  const auto allocations_after = [&](int frames) {
    for (int i = 0; i < frames; ++i) preprocess(camera.data(), row_bytes, result.data());
    return dev.stats().allocations + (dev == weft::cpu() ? 0 : weft::cpu().stats().allocations);
  };
  const std::int64_t warm = allocations_after(2);
  std::cout << allocations_after(10) - warm << " allocations in 10 frames on " << dev.name()
            << '\n';

  weft::save_npy(files->at(1), weft::borrow(result.data(), {1, 3, side, side}));
} catch (const std::exception& failure) {
  std::cerr << "preprocess: " << failure.what() << '\n';
  return 1;
}
