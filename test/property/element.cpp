// Moves values between the references' doubles and tensors of any type.
#include <property/element.hpp>

namespace property {
namespace {

template <class T>
T convert(double value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<int64_t>(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

double stored_as(element type, double value) {
  if (type == element::f16) return reference::round_to_half(value);
  with_any(type, [&]<class T>() { value = static_cast<double>(convert<T>(value)); });
  return value;
}

any_tensor upload(element type, const line& values, const weft::device& dev) {
  any_tensor result;
  with_any(type, [&]<class T>() {
    std::vector<T> converted;
    converted.reserve(values.size());
    for (const double value : values) converted.push_back(convert<T>(value));
    result = weft::from_values<T>(values.length(), converted, dev);
  });
  return result;
}

array download(const any_tensor& tensor) {
  array result;
  std::visit(
      [&](const auto& typed) {
        for (const index extent : typed.shape()) result.shape.push_back(extent);
        for (const auto value : typed.to_vector()) {
          result.values.push_back(static_cast<double>(value));
        }
      },
      tensor);
  return result;
}

}  // namespace property
