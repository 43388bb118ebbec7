// Programs that are kept on disk, and built ahead of their launches.
#include <chrono>
#include <filesystem>
#include <thread>

#include <opencl/own_devices.hpp>
#include <support/files.hpp>
#include <weft/runtime/disk_cache.hpp>

namespace weft_test {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const std::string& folder) {
  return {fs::directory_iterator(folder), {}};
}

void overwrite(const fs::path& file, const std::string& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

TEST_CASE("a disk cache gives back only a whole entry of the very key") {
  const scratch_folder scratch;
  const detail::disk_cache cache(scratch / "kept", 1 << 20);
  const std::string value("a\0\r\n\x1a z", 7);
  CHECK(!cache.find("one"));
  cache.store("one", value);
  CHECK(cache.find("one") == value);

  const fs::path file = files_in(scratch / "kept").at(0);
  const std::string entry = bytes_in(file);
  for (std::size_t i = 0; i < entry.size(); ++i) {
    overwrite(file, entry.substr(0, i));
    CHECK(!cache.find("one"));
    overwrite(file, std::string(entry).replace(i, 1, 1, static_cast<char>(entry[i] ^ 1)));
    CHECK(!cache.find("one"));
  }

  // As if two keys had one hash.
  fs::remove(file);
  cache.store("two", value);
  fs::rename(files_in(scratch / "kept").at(0), file);
  CHECK(!cache.find("one"));
  cache.store("one", "again");
  CHECK(cache.find("one") == "again");
}

TEST_CASE("a disk cache drops what was used least recently, and nothing but its own") {
  const scratch_folder scratch;
  const detail::disk_cache cache(scratch / "", 2500);
  const std::string other = scratch.holding(std::string(5000, 'x')), value(1000, 'v');
  cache.store("used", value);
  cache.store("unused", value);
  for (const fs::path& file : files_in(scratch / "")) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  CHECK(cache.find("used"));
  cache.store("new", value);
  cache.store("too large", std::string(3000, 'v'));
  CHECK((cache.find("used") && cache.find("new") && fs::exists(other)));
  CHECK(scratch.file_count() == 3);
}

TEST_CASE("a disk cache is private, and does without a folder that it cannot have") {
  const scratch_folder scratch;
  const std::string folder = scratch / "kept";
  const detail::disk_cache cache(folder, 1 << 20);
  cache.store("key", "value");
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec);
  cache.store("key", "value");
  CHECK(cache.find("key") == "value");

  fs::permissions(folder, fs::perms::all);
  CHECK(!cache.find("key"));
  cache.store("another", "value");
  CHECK(files_in(folder).size() == 1);

  const detail::disk_cache under_a_file(scratch.holding("") + "/kept", 1 << 20);
  under_a_file.store("key", "value");
  CHECK(!under_a_file.find("key"));
}

TEST_CASE("racing users of a disk cache see one whole value or none") {
  const scratch_folder scratch;
  std::atomic<int> whole = 0, torn = 0;
  const auto race = [&](char letter) {
    const detail::disk_cache cache(scratch / "kept", 1 << 20);
    for (int round = 0; round < 50; ++round) {
      cache.store("key", std::string(50000, letter));
      if (const auto found = cache.find("key")) {
        ++(*found == std::string(50000, found->front()) ? whole : torn);
      }
    }
  };
  std::thread other(race, 'a');
  race('b');
  other.join();
  CHECK(whole > 0);
  CHECK(torn == 0);
  CHECK(files_in(scratch / "kept").size() == 1);
}

TEST_CASE("a program is compiled once for a device and its driver") {
  opencl();  // which builds a probe
  const scratch_folder scratch;
  const scoped_variable moved("WEFT_CACHE", scratch / "moved");
  mock_driver driver;
  const auto is_compiled = [&] {
    driver.calls.clear();
    CHECK(works(new_device()));
    return driver.calls["clCreateProgramWithSource"] > 0;
  };
  CHECK(is_compiled());
  CHECK(!is_compiled());

  for (const fs::path& file : files_in(scratch / "moved/programs")) fs::resize_file(file, 500);
  CHECK(is_compiled());
  // On NVIDIA's cards there is machine code to try first.
  const auto entries = static_cast<int>(files_in(scratch / "moved/programs").size());
  driver.fail("clCreateProgramWithBinary", CL_INVALID_BINARY, entries);
  CHECK(is_compiled());
  CHECK(!is_compiled());

  driver.claims.claim(CL_DRIVER_VERSION, "newer");
  CHECK(is_compiled());
  driver.claims.claim(CL_DEVICE_NAME, "another");
  CHECK(is_compiled());
  const scoped_variable off("WEFT_CACHE", "off");
  CHECK(is_compiled());
}

TEST_CASE("programs are kept in the user's cache folder, but for PoCL's") {
  opencl();
  const scratch_folder scratch;
  const scoped_variable unset("WEFT_CACHE", ""), home("XDG_CACHE_HOME", scratch / "cache");
  mock_driver driver;
  driver.platform_name = "Portable Computing Language";
  CHECK(works(new_device()));
  CHECK(!fs::exists(scratch / "cache/weft"));
  driver.platform_name = "Another";
  CHECK(works(new_device()));
  CHECK(files_in(scratch / "cache/weft/programs").size() == 1);
}

TEST_CASE("a compiled function's programs are built ahead on a GPU, each once") {
  const scoped_variable uncached("WEFT_CACHE", "off");
  mock_driver driver;
  driver.claims.claim(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  const device dev = new_device();
  const tensor<float> x = ramp({3}, dev), y = ramp({4}, dev);
  const auto both = compile(
      [](const tensor<float>& a, const tensor<float>& b) { return std::tuple(a + a, b * b); });
  SECTION("a failure is reported by the call") {
    driver.garbles_source = true;
    CHECK_FAILS(both(x, y), "device_error: elementwise", "failed to build");
    driver.garbles_source = false;
  }
  SECTION("two are under way at once") {
    driver.builds_to_gather = 2;
    both(x, y);
    CHECK(driver.builds_to_gather == 0);
    CHECK(driver.calls["clCreateProgramWithSource"] == 2);
  }
  const auto [sums, squares] = both(x, y);
  CHECK(agrees(sums, {0, 2, 4}));
  CHECK(agrees(squares, {0, 1, 4, 9}));
}

}  // namespace
}  // namespace weft_test
