#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "samples.hpp"

using namespace weft_test;
using weft::ints;
using weft::load_npy;
using weft::save_npy;
namespace fs = std::filesystem;

namespace {

// A version 1 file with this header.
std::string npy_bytes(const std::string& dictionary, const std::string& data = "") {
  const std::size_t length = dictionary.size() + 1;
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(length % 256) +
         static_cast<char>(length / 256) + dictionary + '\n' + data;
}

std::string dictionary_of(const std::string& type, const std::string& shape) {
  return "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }";
}

// Stands in for a full disk.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t bytes) : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{bytes, old_limit_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~file_size_limit() {
    ::setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  rlimit old_limit_{};
  void (*old_handler_)(int);
};

}  // namespace

TEST_CASE("load_npy reads every type, byte order and version that NumPy writes") {
  for (const std::string& code : integer_codes) {
    CHECK(agrees(load_npy<std::uint8_t>(sample(code + ".npy")), ramp));
    CHECK(agrees(load_npy<float>(sample(code + ".npy")), ramp));
  }
  for (const std::string name :
       {"f2", "f4", "f8", "big_i2", "big_u4", "big_f2", "big_f8", "version_2", "version_3"}) {
    INFO(name);
    CHECK(load_npy<float>(sample(name + ".npy")).shape() == ints{2, 3});
    CHECK(agrees(load_npy<float>(sample(name + ".npy")), ramp));
    CHECK(agrees(load_npy<weft::half>(sample(name + ".npy")), ramp));
  }
  CHECK(agrees(load_npy<bool>(sample("b1.npy")), {0, 1, 0, 1, 0, 1}));
  CHECK(agrees(load_npy<float>(sample("b1.npy")), {0, 1, 0, 1, 0, 1}));
}

TEST_CASE("load_npy keeps Fortran order, rank 0 and empty shapes") {
  const auto fortran = load_npy<float>(sample("fortran.npy"));
  CHECK(fortran.shape() == ints{2, 3, 4});
  CHECK(fortran.strides() == ints{1, 2, 6});
  CHECK(fortran.to_vector() == weft::arange<float>(24).to_vector());
  CHECK(load_npy<float>(sample("scalar.npy")).rank() == 0);
  CHECK(load_npy<float>(sample("scalar.npy")).item() == 2.5F);
  CHECK(load_npy<double>(sample("empty.npy")).shape() == ints{2, 0, 3});
}

TEST_CASE("load_npy reads what other writers produce") {
  const scratch_folder folder;
  for (const std::string dictionary : {R"({"shape":(2,),"fortran_order":False,"descr":"|u1"})",
                                       "{'descr': 'u1', 'fortran_order': True, 'shape': (2L,)}"}) {
    CHECK(agrees(load_npy<float>(folder.holding(npy_bytes(dictionary, "\x07\x09"))), {7, 9}));
  }
  const std::string loose_bools = npy_bytes(dictionary_of("|b1", "(2,)"), "\xff\x02");
  CHECK(agrees(load_npy<bool>(folder.holding(loose_bools)), {1, 1}));
}

TEST_CASE("load_npy converts only values that fit") {
  CHECK(agrees(load_npy<std::int16_t>(sample("vector.npy")), {-1, 300}));
  CHECK(load_npy<double>(sample("largest_u8.npy")).item() == 0x1p64);
  const auto special = load_npy<double>(sample("special.npy"));
  CHECK((std::isinf(special(0)) && special(1) < 0 && std::isnan(special(2))));

  CHECK_FAILS(load_npy<std::uint8_t>(sample("f4.npy")), "io_error: load_npy", "float32", "cast");
  CHECK_FAILS(load_npy<std::uint8_t>(sample("vector.npy")), "io_error", "-1 at element 0");
  CHECK_FAILS(load_npy<std::int64_t>(sample("largest_u8.npy")), "18446744073709551615", "int64_t");
  CHECK_FAILS(load_npy<float>(sample("special.npy")), "1e+300 at element 3", "wider type");
  CHECK_FAILS(load_npy<bool>(sample("u1.npy")), "2 at element 2", "bool");
}

TEST_CASE("load_npy names what it was given instead of an array") {
  const scratch_folder folder;
  const std::vector<std::pair<std::string, std::string>> causes{
      {sample("archive.npz"), ".npz"},
      {sample("list.pickle"), "pickle"},
      {sample("objects.npy"), "pickled Python objects"},
      {sample("complex.npy"), "complex"},
      {sample("strings.npy"), "strings"},
      {sample("structured.npy"), "structured"},
      {sample("rank_9.npy"), "highest rank is 8"},
      {sample("one.safetensors"), "load_safetensors"},
      {sample("absent.npy"), "No such file"},
      {sample(""), "is a folder"},
      {"/dev/null", "not a regular file"},
      {folder.holding("", "empty"), "is empty"},
      {folder.holding("1,2,3\n", "text"), "not a .npy file"},
      {folder.holding("\x1f\x8b\x08", "gz"), "gzip"},
      {folder.holding("version https://git-lfs.github.com/spec/v1", "lfs"), "git lfs pull"}};
  for (const auto& cause : causes) {
    CHECK_FAILS(load_npy<float>(cause.first), "io_error: load_npy", cause.first, cause.second);
  }
  CHECK_FAILS(load_npy<float>(sample("f4.npy") + '\0'), "io_error", "null character");
}

TEST_CASE("load_npy refuses a file that is cut off anywhere") {
  const scratch_folder folder;
  const std::string whole = bytes_in(sample("f4.npy"));
  for (std::size_t length = 1; length < whole.size(); ++length) {
    CHECK_FAILS(load_npy<float>(folder.holding(whole.substr(0, length))), "io_error", "cut off");
  }
}

TEST_CASE("load_npy refuses a false header before it allocates") {
  const scratch_folder folder;
  const std::vector<std::pair<std::string, std::string>> causes{
      {npy_bytes(dictionary_of("<f4", "(1000000, 1000000)")), "needs 4000000000000 bytes"},
      {npy_bytes(dictionary_of("<f4", "(4294967296, 4294967296)")), "limit of 2^59"},
      {npy_bytes(dictionary_of("<f4", "(99999999999999999999999,)")), "limit of 2^59"},
      {npy_bytes(dictionary_of("<f4", "(-1,)")), "an extent of 0 or more"},
      {npy_bytes(dictionary_of("<q4", "(1,)")), "unknown type"},
      {npy_bytes(dictionary_of("<f4", "(0,), 'shape': (0,)")), "repeated"},
      {npy_bytes("{'descr': '<f4'}"), "needs 'descr', 'fortran_order' and 'shape'"},
      {std::string("\x93NUMPY\x04\x00\x00\x00", 10), "version 4.0"},
      {std::string("\x93NUMPY\x02\x00\xff\xff\xff\xff", 12), "the limit is 1048576"}};
  weft::cpu().trim();
  const std::int64_t allocations = weft::cpu().stats().allocations;
  for (const auto& cause : causes) {
    CHECK_FAILS(load_npy<float>(folder.holding(cause.first)), "io_error", cause.second);
  }
  CHECK(weft::cpu().stats().allocations == allocations);
}

TEMPLATE_TEST_CASE("save_npy writes the bytes that NumPy does", "", std::uint8_t, std::int64_t,
                   weft::half, float) {
  const scratch_folder folder;
  const std::string kind = !std::is_integral_v<TestType> ? "f"
                           : std::is_signed_v<TestType>  ? "i"
                                                         : "u";
  save_npy(folder / "ramp.npy", weft::from_values<TestType>({2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK(bytes_in(folder / "ramp.npy") ==
        bytes_in(sample(kind + std::to_string(sizeof(TestType)) + ".npy")));
}

TEST_CASE("save_npy takes views, expressions and every rank, on any device") {
  ON_EACH_DEVICE(dev);
  const scratch_folder folder;
  const std::string path = folder / "mes données à moi.npy";
  const auto columns = weft::from_values<float>({3, 2}, {0, 3, 1, 4, 2, 5}, dev);
  save_npy(path, columns.transpose());
  CHECK(bytes_in(path) == bytes_in(sample("f4.npy")));
  save_npy(path, columns + 1);
  CHECK(agrees(load_npy<float>(path), {1, 4, 2, 5, 3, 6}));
  save_npy(path, weft::full<float>({}, 2.5F, dev));
  CHECK(bytes_in(path) == bytes_in(sample("scalar.npy")));
  save_npy(path, weft::empty<float>({2, 0, 3}, dev));
  CHECK(bytes_in(path) == bytes_in(sample("empty.npy")));
  save_npy(path, weft::from_values<std::int32_t>({2}, {-1, 300}, dev));
  CHECK(bytes_in(path) == bytes_in(sample("vector.npy")));
}

TEST_CASE("conversion carries on from block to block") {
  const scratch_folder folder;
  save_npy(folder / "long.npy", weft::arange<std::int32_t>(20000));
  CHECK(load_npy<float>(folder / "long.npy").to_vector() == weft::arange<float>(20000).to_vector());
}

TEST_CASE("a failed save leaves the old file whole") {
  const scratch_folder folder;
  const std::string path = folder.holding("old");
  const auto values = weft::zeros<float>({1000});
  std::string outcome;
  {
    const file_size_limit limit(200);
    outcome = outcome_of([&] { save_npy(path, values); });
  }
  CHECK(mentions(outcome, {"io_error: save_npy", path, "cannot be written"}));
  CHECK_FAILS(save_npy(path, weft::tensor<float>()), "error");
  CHECK_FAILS(save_npy(folder / "absent/x.npy", values), "io_error", "No such file");
  CHECK_FAILS(save_npy(folder / "", values), "io_error", "directory");
  CHECK(bytes_in(path) == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("saving keeps links and permissions") {
  const scratch_folder folder;
  const std::string path = folder.holding("old");
  const auto permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(path, permissions);
  fs::create_symlink(path, folder / "link");
  save_npy(folder / "link", weft::full<float>({}, 2.5F));
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(path).permissions() == permissions);
  CHECK(load_npy<float>(path).item() == 2.5F);
}
