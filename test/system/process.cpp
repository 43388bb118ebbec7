// fork, exit and the global locale.
#include <unistd.h>

#include <locale>
#include <thread>

#include <system/child.hpp>
#include <system/workload.hpp>

namespace weft_test {
namespace {

TEST_CASE("the CPU works in a child forked while other threads evaluate", "[fork][field]") {
  const thread_count pool(3);
  const auto work = every_kind_of_pass(random_floats({1, 8, 64, 64}), random_floats({8, 8, 3, 3}));
  const auto expected = results_of(work);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) results_of(work);
  });
  for (int child = 0; child < 10; ++child) {
    CHECK(status_of_child([&] { return results_of(work) == expected ? 0 : 1; }) == 0);
  }
}

TEST_CASE("WEFT_NUM_THREADS sizes the pool", "[messages]") {
  const auto count_for = [](const char* setting) {
    setenv("WEFT_NUM_THREADS", setting, 1);
    detail::cpu::chosen_thread_count() = 0;
    return num_threads();
  };
  const thread_count restored(1);
  CHECK(count_for("3") == 3);
  CHECK_FAILS(count_for("3 or so"), "error: WEFT_NUM_THREADS: got \"3 or so\"");
  CHECK_FAILS(count_for("0"), "error: WEFT_NUM_THREADS", "from 1 to");
  CHECK(count_for("") >= 1);
}

// Made before any device, and so destroyed after whatever the library keeps in statics. A crash or
// a wrong value here fails the program.
struct used_at_exit {
  std::vector<tensor<float>> tensors;

  ~used_at_exit() {
    for (const tensor<float>& x : tensors) {
      if (x.device() == cpu() && sum_square(x + x).item() != 4 * 256 * 256) _exit(EXIT_FAILURE);
    }
  }
} globals;

TEST_CASE("global tensors and queued work are left for exit", "[exit][field]") {
  ON_EACH_DEVICE(dev);
  auto& x = globals.tensors.emplace_back(ones<float>({256, 256}, dev));
  for (int i = 0; i < 20; ++i) x = matmul(x, x) * (1.0F / 256);
  CHECK(x.device() == dev);
}

struct decimal_comma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_CASE("a decimal comma and grouped digits reach no kernel or message", "[locale][field]") {
  ON_EACH_DEVICE(dev);
  const std::locale before = std::locale::global({std::locale::classic(), new decimal_comma});
  std::vector<double> values;
  const std::string outcome = outcome_of([&] {
    // Nothing else in this program uses half, so each of these is built here.
    const auto x = ones<half>({1, 32, 32, 32}, dev);
    values = values_of(sum(gelu(resize(deconv(x, x.reshape({32, 1024, 1, 1})), {2, 2})) * 0.5F));
    static_cast<void>(x.reshape({1024}));
  });
  std::locale::global(before);
  CHECK(agrees(values, {1024 * 4 * 16}, 1e-6));
  CHECK(mentions(outcome, {"reshape", "32768", "[1024]"}));
}

}  // namespace
}  // namespace weft_test
