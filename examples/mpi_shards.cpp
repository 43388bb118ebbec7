// Shards a batch over MPI ranks, one device each, and combines their sums of squares.
//
//   mpirun -n 2 mpi_shards
#include <mpi.h>

#include <cstdio>
#include <vector>

#include <weft/weft.hpp>

// The ranks on one machine take its OpenCL devices in turn, or share the CPU if it has none.
weft::device device_of_this_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const std::vector<weft::device> all = weft::devices();
  return all.size() == 1 ? all[0]
                         : all[1 + static_cast<std::size_t>(local_rank) % (all.size() - 1)];
}

double energy_of_shard(int rank, int ranks, const weft::device& dev) {
  // A seed gives the same numbers everywhere, so every rank sees the same batch and weights.
  constexpr int batch_size = 7;
  const auto batch = weft::random_uniform<float>({batch_size, 16, 32, 32}, -1, 1, 1);
  const auto weights = weft::random_uniform<float>({16, 8, 4, 4}, -1, 1, 2, dev);

  const auto shard = batch.slice(0, batch_size * rank / ranks, batch_size * (rank + 1) / ranks);
  const auto decoded =
      weft::relu(weft::deconv(shard.to(dev), weights, {.stride = 2, .padding = 1}));
  return weft::sum_square(decoded).item();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    const weft::device dev = device_of_this_rank();
    std::printf("rank %d of %d on %s\n", rank, ranks, dev.name().c_str());
    double energy = energy_of_shard(rank, ranks, dev);
    MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) std::printf("sum of squares %.9g\n", energy);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "rank %d: %s\n", rank, failure.what());
    MPI_Abort(MPI_COMM_WORLD, 1);  // or the other ranks would wait for ever
  }
  MPI_Finalize();
}
