// CPU tensors to and from cv::Mat, without copies. Each keeps the other's memory alive.
#pragma once

#include <memory>

#include <opencv2/core.hpp>

#include <weft/expr/create.hpp>

namespace weft {
namespace detail {

template <class T>
concept mat_element = element<T> && !one_of<T, bool, std::int64_t>;

template <mat_element T>
constexpr int mat_depth() {
  if constexpr (std::same_as<T, half>) {
    return CV_16F;
  } else {
    return cv::traits::Depth<T>::value;
  }
}

// OpenCV hands a Mat's memory back to its allocator. This one then lets go of a tensor.
class tensor_releaser : public cv::MatAllocator {
 public:
  static void attach(cv::Mat& mat, node_ref kept) {
    static const auto* const releaser = new tensor_releaser;  // outlives any global Mat
    auto held = std::make_unique<node_ref>(std::move(kept));
    mat.u = new cv::UMatData(releaser);
    mat.u->data = mat.u->origdata = mat.data;
    mat.u->size = to_size(mat.dataend - mat.datastart);
    mat.u->userdata = held.release();
    mat.u->refcount = 1;
  }

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, steps, access, usage);
  }

  bool allocate(cv::UMatData* data, cv::AccessFlag access,
                cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(data, access, usage);
  }

  void deallocate(cv::UMatData* data) const override {
    delete static_cast<node_ref*>(data->userdata);
    delete data;
  }
};

}  // namespace detail

// [rows, columns, channels], also for one channel. A Mat of more dimensions gives more axes.
template <detail::mat_element T>
tensor<T> from_mat(const cv::Mat& mat) {
  if (mat.empty()) detail::fail<error>({"from_mat: the Mat is empty, as after a failed imread"});
  if (mat.depth() != detail::mat_depth<T>()) {
    detail::fail<error>({"from_mat: got ", cv::typeToString(mat.type()), ", but ",
                         detail::dtype_of<T>, " needs ",
                         cv::depthToString(detail::mat_depth<T>())});
  }
  ints shape;
  ints strides;
  for (int axis = 0; axis < mat.dims; ++axis) {
    shape.push_back(mat.size[axis]);
    strides.push_back(mat.step[axis] / sizeof(T));
  }
  shape.push_back(mat.channels());
  strides.push_back(1);
  return borrow(reinterpret_cast<T*>(mat.data), shape, strides, std::make_shared<cv::Mat>(mat));
}

// From [rows, columns] or [rows, columns, channels]. Rows may be padded, but must be dense within.
// A Mat can always be written to, so a read-only tensor is refused.
template <detail::mat_element T>
cv::Mat to_mat(const tensor<T>& source) {
  const detail::node& stored = detail::node_of(source, "to_mat");
  detail::check_on_host("to_mat", stored);
  detail::check_writable("to_mat", stored);
  const ints& shape = source.shape();
  const std::int64_t channels = source.rank() == 3 ? shape[2] : 1;
  if (source.rank() < 2 || source.rank() > 3 || channels > CV_CN_MAX ||
      std::max(shape[0], shape[1]) > std::numeric_limits<int>::max()) {
    detail::fail<shape_error>({"to_mat: got shape ", shape, ", but needs rows, columns and up to ",
                               CV_CN_MAX, " channels"});
  }
  if (source.size() == 0) return {};
  const std::int64_t step = shape[0] > 1 ? source.strides()[0] : shape[1] * channels;
  if (step < shape[1] * channels || !source.select(0, 0).is_contiguous()) {
    detail::fail<shape_error>({"to_mat: shape ", shape, " has strides ", source.strides(),
                               ", but needs dense rows in rising order: use contiguous()"});
  }
  cv::Mat mat(static_cast<int>(shape[0]), static_cast<int>(shape[1]),
              CV_MAKETYPE(detail::mat_depth<T>(), static_cast<int>(channels)),
              source.mutable_data(), detail::to_size(step) * sizeof(T));
  detail::tensor_releaser::attach(mat, detail::node_ref(&stored));
  return mat;
}

}  // namespace weft
