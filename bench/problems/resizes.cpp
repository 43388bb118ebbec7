// Resizing of the last two axes, with centre sampling.
#include <algorithm>
#include <cmath>

#include "problems/catalogue.hpp"

namespace bench {
namespace {

// The weight of source pixel `from` in output pixel `to`, before normalising.
double filter_weight(const std::string& filter, double ratio, double from, double to) {
  const double centre = (to + 0.5) * ratio;
  if (filter == "nearest") return from == std::floor(centre) ? 1 : 0;
  if (filter == "area") {
    return std::max(0.0, std::min(from + 1, (to + 1) * ratio) - std::max(from, to * ratio));
  }
  const double d = std::abs(from + 0.5 - centre) / (filter.starts_with("smooth") ? ratio : 1);
  if (filter != "smooth_cubic") return std::max(0.0, 1 - d);
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((-0.5 * d + 2.5) * d - 4) * d + 2 : 0;
}

std::map<std::int64_t, double> taps_of(const problem& work, std::size_t axis, std::int64_t to) {
  const std::int64_t length = work.inputs[0].shape[axis];
  const double ratio = static_cast<double>(length) / static_cast<double>(work.output.shape[axis]);
  const auto centre = static_cast<std::int64_t>(static_cast<double>(to) * ratio);
  const auto reach = static_cast<std::int64_t>(3 * ratio) + 2;
  std::map<std::int64_t, double> taps;
  for (std::int64_t from = centre - reach; from <= centre + reach; ++from) {
    if (from < 0 || from >= length) continue;
    taps[from] =
        filter_weight(work.operation, ratio, static_cast<double>(from), static_cast<double>(to));
  }
  return taps;
}

double resized_at(const problem& work, const extents& index) {
  const auto columns = taps_of(work, 3, index[3]);
  double sum = 0, total = 0;
  for (const auto& [y, vertical] : taps_of(work, 2, index[2])) {
    for (const auto& [x, horizontal] : columns) {
      sum += vertical * horizontal * work.inputs[0].at({index[0], index[1], y, x});
      total += vertical * horizontal;
    }
  }
  return sum / total;
}

problem make_resize(const std::string& name, const std::string& filter, const operand& input,
                    const extents& size, layout order) {
  const extents shape = concatenated({input.shape[0], input.shape[1]}, size);
  return {.name = name,
          .operation = filter,
          .inputs = {input},
          .output = dense(input.element, shape, 0, order),
          .options = {{"channels_last", order == layout::nhwc ? 1 : 0}},
          .expected = resized_at,
          .tolerance = 1e-3};  // the peers work out positions in float
}

problem make_picture_resize(const std::string& name, const std::string& filter, const extents& from,
                            const extents& to) {
  const operand picture = dense(type::u8, concatenated({1, 3}, from), 1, layout::nhwc);
  return make_resize(name, filter, picture, to, layout::nhwc);
}

}  // namespace

void add_resizes(catalogue& list) {
  for (const table_row& row : workload("resize")) {
    const layout order = row.text("layout") == "nhwc" ? layout::nhwc : layout::nchw;
    const extents shape = concatenated({row.number("n"), row.number("c")}, row.shape("input"));
    list.push_back(make_resize("resize/" + row.text("dtype") + "/" + row.text("name"),
                               row.text("mode"), dense(row.element(), shape, 1, order),
                               row.shape("output"), order));
  }
  for (const std::string filter : {"smooth_linear", "smooth_cubic", "area"}) {
    const auto add = [&](const char* name, const extents& from, const extents& to) {
      list.push_back(make_picture_resize("shrink/" + filter + name, filter, from, to));
    };
    add("/hd_to_224", {1080, 1920}, {224, 224});
    add("/hd_to_720", {1080, 1920}, {720, 1280});
    add("/4k_to_hd", {2160, 3840}, {1080, 1920});
    add("/12mp_to_800", {3000, 4000}, {600, 800});
  }
  const operand patch = dense(type::f32, {1, 3, 8, 8}, 1);
  list.push_back(as_overhead(make_resize("resize16", "linear", patch, {16, 16}, layout::nchw)));
  for (const std::int64_t times : {1, 10}) {
    const std::string name = "scaling/x" + std::to_string(times) + "/resize_";
    const extents from = {1080 * times, 1920};
    list.push_back(make_picture_resize(name + "enlarge", "linear", from, {2160 * times, 3840}));
    list.push_back(make_picture_resize(name + "shrink", "smooth_cubic", from, {224 * times, 224}));
  }
}

}  // namespace bench
