// The OpenCL back end: hands each pass to the code that chooses its kernels.
#pragma once

#include <weft/opencl/elementwise.hpp>
#include <weft/opencl/gemm/gemm.hpp>
#include <weft/opencl/normalization.hpp>
#include <weft/opencl/ranking.hpp>
#include <weft/opencl/reduction.hpp>
#include <weft/opencl/replay.hpp>
#include <weft/opencl/resampling.hpp>

namespace weft::detail::opencl {

class queue_backend : public device {
 public:
  using device::device;

  void run(fusion& work) override {
    check_not_forked("eval");
    const signature pass(*this, work);
    const ref<replay_table> replays = replays_for(*this, work);
    const auto [known, is_worth_logging] = replays->look_up(pass);
    if (known) return known->run(*this, pass);
    launch_log log;
    run_afresh(work, is_worth_logging ? &log : nullptr);
    if (is_worth_logging) replays->remember(pass, std::move(log));
  }

  std::string describe(fusion& work) override {
    launcher on(*this, launcher::purpose::describe);
    dispatch(on, work);
    return on.description();
  }

 private:
  // Starts again whenever the device has lowered its limit on groups.
  void run_afresh(const fusion& work, launch_log* log) {
    for (;; log = nullptr) {
      const index_t largest_group = group_size(limits.group_size);
      try {
        fusion arranged = work;
        launcher on(*this, launcher::purpose::run);
        on.log = log;
        return dispatch(on, arranged);
      } catch (const group_too_large&) {
        if (group_size(limits.group_size) == largest_group) throw;
        if (log != nullptr) *log = {};
      }
    }
  }

  static void dispatch(launcher& on, fusion& work) {
    switch (work.kind()) {
      case node_kind::product:
      case node_kind::convolution: return run_gemm(on, work);
      case node_kind::resampling: return run_resampling(on, work);
      case node_kind::reduction: return run_reduction(on, work);
      case node_kind::normalization: return run_normalization(on, work);
      case node_kind::ranking: return run_ranking(on, work);
      default: return run_elementwise(on, work);
    }
  }
};

}  // namespace weft::detail::opencl
