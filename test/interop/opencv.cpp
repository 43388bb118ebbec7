#include <weft/interop/opencv.hpp>

#include <support/test.hpp>

TEST_CASE("from_mat shares a region with padded rows, and keeps it alive") {
  cv::Mat whole(4, 5, CV_16SC3, cv::Scalar(1, 2, 3));
  const auto region = weft::from_mat<std::int16_t>(whole(cv::Rect(1, 2, 3, 2)));
  CHECK(region.shape() == weft::ints{2, 3, 3});
  CHECK(region.strides() == weft::ints{15, 3, 1});
  region.ref(1, 2, 0) = 9;
  CHECK(whole.at<cv::Vec3s>(3, 3) == cv::Vec3s(9, 2, 3));
  CHECK(whole.u->refcount == 2);
  whole.release();
  CHECK(weft_test::agrees(region.select(0, 1), {1, 2, 3, 1, 2, 3, 9, 2, 3}));
}

TEST_CASE("from_mat names what it cannot take") {
  CHECK_FAILS(weft::from_mat<float>(cv::Mat(2, 2, CV_8UC3)), "from_mat", "CV_8UC3", "CV_32F");
  CHECK_FAILS(weft::from_mat<float>(cv::Mat()), "from_mat", "empty");
  CHECK(weft::from_mat<weft::half>(cv::Mat(2, 4, CV_16F)).shape() == weft::ints{2, 4, 1});
}

TEST_CASE("to_mat shares a slice, and keeps it alive") {
  const std::int64_t bytes_before = weft::cpu().stats().bytes_in_use;
  auto whole = weft::arange<float>(24).reshape({2, 4, 3});
  cv::Mat mat = weft::to_mat(whole.slice(1, 1, 3));
  CHECK((mat.type() == CV_32FC3 && mat.size() == cv::Size(2, 2) && mat.step[0] == 48));
  mat += cv::Scalar(100, 0, 0);
  CHECK((whole(1, 2, 0) == 118 && whole(1, 3, 0) == 21));

  whole = weft::tensor<float>();
  cv::Mat row = mat.row(1);
  mat.release();
  CHECK(weft::cpu().stats().bytes_in_use > bytes_before);
  CHECK(row.at<cv::Vec3f>(1) == cv::Vec3f(118, 19, 20));
  row.release();
  CHECK(weft::cpu().stats().bytes_in_use == bytes_before);
}

TEST_CASE("to_mat refuses what a Mat cannot describe") {
  const auto x = weft::arange<float>(6).reshape({2, 3});
  CHECK_FAILS(weft::to_mat(x.transpose()), "shape_error: to_mat", "contiguous()");
  CHECK_FAILS(weft::to_mat(x.flip(0)), "shape_error: to_mat", "contiguous()");
  CHECK_FAILS(weft::to_mat(x.select(0, 0)), "shape_error: to_mat", "[3]");
  CHECK_FAILS(weft::to_mat(weft::freeze(x)), "to_mat", "frozen");
}
