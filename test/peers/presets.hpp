// The weft::like presets by name.
#pragma once

#include <map>
#include <string>

#include <weft/core.hpp>

namespace weft_test {

inline const std::map<std::string, weft::resize_options>& presets() {
  namespace like = weft::like;
  static const std::map<std::string, weft::resize_options> all{
      {"pytorch_nearest", like::pytorch_nearest},
      {"pytorch_nearest_exact", like::pytorch_nearest_exact},
      {"pytorch_bilinear", like::pytorch_bilinear},
      {"pytorch_bicubic", like::pytorch_bicubic},
      {"opencv_nearest", like::opencv_nearest},
      {"opencv_linear", like::opencv_linear},
      {"opencv_area", like::opencv_area},
      {"pillow_nearest", like::pillow_nearest},
      {"pillow_bilinear", like::pillow_bilinear},
      {"pillow_bicubic", like::pillow_bicubic},
      {"acl_nearest", like::acl_nearest},
      {"acl_bilinear", like::acl_bilinear}};
  return all;
}

// For height, width and channels.
inline weft::resize_options picture_preset(const std::string& name) {
  weft::resize_options options = presets().at(name);
  options.axes = {0, 1};
  return options;
}

}  // namespace weft_test
