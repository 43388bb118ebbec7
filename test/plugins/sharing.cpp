// A host that uses weft, exports none of it, and trades with plug-ins.
#include <thread>

#include <support/test.hpp>

#include "plugin.hpp"

namespace weft_test {
namespace {

using weft::lazy;
using weft::tensor;

TEST_CASE("a host and its plug-ins have the same devices and threads", "[plugins][field]") {
  const loaded_plugin plugin(GENERATE(OPEN_PLUGIN, SEALED_PLUGIN));
  CHECK(plugin->device(false) == weft::cpu());
  const char* const listed = std::getenv("WEFT_TEST_DEVICES");
  if (listed == nullptr || std::string_view(listed).ends_with("opencl")) {
    CHECK(plugin->device(true) == test_devices().back());
  }
  for (const int threads : {5, 2}) {
    weft::set_num_threads(threads);
    CHECK(plugin->thread_count() == threads);
  }
}

TEST_CASE("what a plug-in made mixes with the host's, and outlives it", "[plugins][field]") {
  ON_EACH_DEVICE(dev);
  const std::string path = GENERATE(OPEN_PLUGIN, SEALED_PLUGIN);
  const auto own = weft::from_values<float>({3}, {1, 2, 3}, dev);
  const tensor<float> ones = loaded_plugin(path)->ones(3, dev);
  // The planner orders these by their serial numbers, whoever gave them out.
  lazy<float> chain = own;
  for (int round = 0; round < 2; ++round) {
    chain = chain + ones;
    chain = loaded_plugin(path)->twice_plus(chain, chain);
  }
  CHECK(agrees(chain, {21, 30, 39}));
}

TEST_CASE("a plug-in's exception outlives it, and is caught by its type", "[plugins]") {
  const std::string path = GENERATE(OPEN_PLUGIN, SEALED_PLUGIN);
  const auto three = weft::ones<float>({3});
  CHECK_THROWS_AS(loaded_plugin(path)->twice_plus(three, three.slice(0, 0, 2)), weft::shape_error);
}

TEST_CASE("a host and a plug-in work on one tensor at once", "[plugins][threads][field]") {
  ON_EACH_DEVICE(dev);
  const loaded_plugin plugin(SEALED_PLUGIN);
  const int rounds = dev == weft::cpu() ? 5000 : 100;
  const tensor<float> shared = plugin->ones(1, dev);
  const weft::device_stats before = dev.stats();
  int right_in_plugin = 0;
  int right_in_host = 0;
  std::thread other([&] {
    for (int round = 0; round < rounds; ++round) {
      right_in_plugin += plugin->twice_plus(shared, plugin->ones(1, dev)).item() == 3 ? 1 : 0;
    }
  });
  for (int round = 0; round < rounds; ++round) {
    right_in_host += (lazy<float>(shared) + shared).item() == 2 ? 1 : 0;
  }
  other.join();
  CHECK(right_in_plugin == rounds);
  CHECK(right_in_host == rounds);
  CHECK(dev.stats().bytes_in_use == before.bytes_in_use);
}

}  // namespace
}  // namespace weft_test
