#include "run.hpp"

TEST_CASE("two MPI ranks give the answer of one") {
  const auto energy_with = [](const std::string& ranks) {
    // Open MPI has to be told that a container's root may run it, and on however few cores.
    const weft_test::finished_run run = weft_test::run_command(
        {"env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
         "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_btl=self,vader", MPI_LAUNCHER, "-n",
         ranks, std::string(EXAMPLES_FOLDER) + "/mpi_shards"});
    REQUIRE(run);
    CHECK(weft_test::mentions(run.output, {"rank 0 of " + ranks}));
    return weft_test::number_after(run.output, "sum of squares");
  };
  const double alone = energy_with("1");
  CHECK(alone > 0);
  CHECK(weft_test::agrees(std::vector{energy_with("2")}, {alone}, 1e-6));
}
