// Saving changes a file's contents and nothing else, or else nothing at all.
#include <sys/resource.h>
#include <sys/xattr.h>

#include <csignal>

#include <system/child.hpp>

#include "samples.hpp"

using namespace weft_test;
using weft::load_npy;
using weft::save_npy;
namespace fs = std::filesystem;

namespace {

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

constexpr uid_t nobody = 65534;

void save_scalar(const std::string& path) {
  save_npy(path, weft::full<float>({}, 2.5F));
}

bool holds_scalar(const std::string& path) {
  return bytes_in(path) == bytes_in(sample("scalar.npy"));
}

struct stat status_of(const std::string& path) {
  struct stat status {};
  ::stat(path.c_str(), &status);
  return status;
}

// Root may write anything, so it becomes another user first.
bool ordinary_user_can_save(const std::string& path) {
  const int status = status_of_child([&] {
    if (::geteuid() == 0 && (::setgid(nobody) != 0 || ::setuid(nobody) != 0)) return 2;
    const std::string outcome = outcome_of([&] { save_scalar(path); });
    if (outcome == "nothing thrown") return 0;
    return outcome.find("Permission denied") != std::string::npos ? 1 : 2;
  });
  REQUIRE((status == 0 || status == 1));
  return status == 0;
}

}  // namespace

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

TEST_CASE("saving follows a chain of links to a file that is not there yet", "[field]") {
  const scratch_folder folder;
  fs::create_directory(folder / "inner");
  fs::create_symlink("inner/second", folder / "first");
  fs::create_symlink("../target", folder / "inner/second");
  save_scalar(folder / "first");
  CHECK((fs::is_symlink(folder / "first") && fs::is_symlink(folder / "inner/second")));
  CHECK(holds_scalar(folder / "target"));

  fs::create_symlink("loop", folder / "loop");
  CHECK_FAILS(save_scalar(folder / "loop"), "io_error", "symbolic links");
  CHECK(fs::is_symlink(folder / "loop"));
}

TEST_CASE("saving keeps hard links, and their old contents if it fails") {
  const scratch_folder folder;
  const std::string old(GENERATE(3U, 9000U), 'x');
  const std::string path = folder.holding(old);
  fs::create_hard_link(path, folder / "twin");
  std::string outcome;
  {
    const file_size_limit limit(100);
    outcome = outcome_of([&] { save_scalar(path); });
  }
  CHECK(mentions(outcome, {"io_error", "cannot be written"}));
  CHECK(bytes_in(path) == old);
  save_scalar(path);
  CHECK(holds_scalar(folder / "twin"));
  CHECK(fs::equivalent(path, folder / "twin"));
}

TEST_CASE("saving keeps the owner, group and extended attributes", "[field]") {
  const scratch_folder folder;
  const std::string path = folder.holding("old");
  if (::geteuid() == 0) REQUIRE(::chown(path.c_str(), nobody, nobody - 1) == 0);
  fs::permissions(path, fs::perms(0640));
  const bool has_attributes = ::setxattr(path.c_str(), "user.origin", "mine", 4, 0) == 0;
  const struct stat before = status_of(path);
  save_scalar(path);
  const struct stat after = status_of(path);
  CHECK(holds_scalar(path));
  CHECK(after.st_uid == before.st_uid);
  CHECK(after.st_gid == before.st_gid);
  CHECK((after.st_mode & 0777) == 0640);
  std::string origin(4, ' ');
  ::getxattr(path.c_str(), "user.origin", origin.data(), origin.size());
  CHECK((origin == "mine") == has_attributes);
}

TEST_CASE("whether saving is allowed depends on the file, not on its folder") {
  const scratch_folder folder;
  const std::string shared = folder.holding("old", "shared");
  const std::string locked = folder.holding("old", "locked");
  fs::permissions(shared, fs::perms(0666));
  fs::permissions(locked, fs::perms(0444));
  fs::permissions(folder / "", fs::perms(GENERATE(0555U, 0777U)));
  CHECK(ordinary_user_can_save(shared));
  CHECK_FALSE(ordinary_user_can_save(locked));
  fs::permissions(folder / "", fs::perms::owner_all);
  CHECK(holds_scalar(shared));
  CHECK(status_of(shared).st_uid == ::geteuid());
  CHECK(bytes_in(locked) == "old");
  CHECK(folder.file_count() == 2);
}

TEST_CASE("saving writes into a pipe, or into the file behind a descriptor") {
  const scratch_folder folder;
  const bool is_pipe = GENERATE(true, false);
  const std::string path = is_pipe ? folder / "pipe" : folder.holding("old");
  if (is_pipe) REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  const int reader = ::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  save_scalar(is_pipe ? path : "/dev/fd/" + std::to_string(reader));
  std::string got(200, '\0');
  got.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::read(reader, got.data(), got.size()), 0)));
  ::close(reader);
  CHECK(got == bytes_in(sample("scalar.npy")));
  CHECK(fs::is_fifo(path) == is_pipe);
}
