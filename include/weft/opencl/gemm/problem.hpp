// What the GEMM core needs to know of a product or a convolution.
#pragma once

#include <weft/opencl/gemm/halo.hpp>
#include <weft/opencl/gemm/texts.hpp>
#include <weft/opencl/kernel_call.hpp>

namespace weft::detail::opencl::gemm {

// What does the multiplying. The last three are tensor cores, and the last two take only halves.
enum class engine : std::uint8_t { portable, double_mma, mma, wgmma };

constexpr const char* name_of(engine of) {
  return std::array{"portable", "mma in double", "mma", "wgmma"}[static_cast<std::size_t>(of)];
}

constexpr bool takes_halves(engine of) {
  return of >= engine::mma;
}

// How many elements of a factor an item moves together.
constexpr int chunk_for(engine of) {
  return takes_halves(of) ? 8 : 4;
}

// The best engine that a pass may use, and the local memory and items that a group may take.
struct means {
  engine best;
  index_t local_bytes;
  index_t largest_group = max_elements;

  means within(const launcher& on) const {
    return {best, local_bytes, on.group_size(largest_group)};
  }
  bool takes_halves() const { return gemm::takes_halves(best); }
  int chunk() const { return chunk_for(best); }
};

inline means portable_means(const device& dev) {
  // Some drivers keep a few bytes for themselves.
  return {engine::portable, std::min<index_t>(dev.limits.local_bytes, 48 << 10) - 64};
}

// The largest that divides a value, which has a bit set below 2^31.
constexpr int power_of_two_in(index_t value) {
  return static_cast<int>(value & -value);
}

// How the elements of a chunk lie in memory.
struct chunk_access {
  bool is_dense;   // they are adjacent
  bool is_ragged;  // the last chunk is not whole
  int piece;       // how many one access moves
  // The strides force single accesses. Tiles are chosen by this and not by `piece`, since the
  // order of a sum must not depend on where a tensor starts.
  bool is_gathered;
};

// Chunks run along an axis of this `extent` and `stride`. `other_steps` is the bitwise or of every
// other step between chunks.
inline chunk_access access_to(const means& with, const operand& of, index_t extent, index_t stride,
                              index_t other_steps) {
  const bool is_ragged = extent % with.chunk() != 0;
  const auto piece_at = [&](index_t misalignment) {
    if (stride != 1) return 1;
    const int aligned = power_of_two_in(misalignment | with.chunk());
    // Only the copies of halves come in several sizes, and can stop within a piece.
    return with.takes_halves() || (aligned == with.chunk() && !is_ragged) ? aligned : 1;
  };
  const index_t start = of.offset | of.memory->byte_offset_in_parent / size_of(of.type);
  return {stride == 1, is_ragged, piece_at(other_steps | start), piece_at(other_steps) == 1};
}

struct factor {
  const storage* memory;
  dtype type;
  index_t reach;     // no element from here on is read
  bool along_depth;  // chunks run along the sum, and not across lines
  chunk_access access;
  bool is_fixed = false;  // it is weights, whose extents never change
  index_t pitch = 0;      // between the rows that chunks run along, if one holds for all jobs
  const char* source = texts::matrix_source;
  bool is_window = false;  // a convolution's input, whose lines carry their coordinates
};

// `jobs` matrices of sums, each of `rows` x `columns` at most and of `depth` terms on average.
struct problem {
  const char* kernel_name;
  dtype real;
  index_t jobs;
  index_t rows;
  index_t columns;
  index_t depth;
  factor a;
  factor b;
  int lanes;                 // columns that are stored together: 1, 2 or 4
  index_t adjacent_columns;  // how many are neighbours in the result, before the next row is
  const halo_geometry* halo = nullptr;  // of a convolution that may have one
  bool has_any_extents = false;         // one program is to serve them all
};

// Small work gains less from a program that fits its extents than it would lose by building one
// for every other call. So where they vary, this takes out all that depends on them.
inline void allow_any_extents(problem& work, const fused_work& result) {
  constexpr index_t most_products = index_t{1} << 31;
  if (!result.extents_vary || work.depth > most_products / product(result.shape)) return;
  work.has_any_extents = true;
  const bool has_fixed_depth = work.a.is_fixed || work.b.is_fixed;
  for (factor* each : {&work.a, &work.b}) {
    if (each->is_fixed || (each->along_depth && has_fixed_depth)) continue;
    each->access = {each->access.is_dense, true, 1, true};
  }
  if (!work.b.is_fixed) work.lanes = 1;
}

constexpr index_t flag(bool is_set) {
  return is_set ? 1 : 0;
}

inline std::span<const index_t> span_of(const ints& values) {
  return {values.begin(), values.end()};
}

// Starts a kernel that sums in `real`.
inline void add_common(kernel_call& call, const device& dev, dtype real) {
  call.define("IS_GPU", flag(dev.limits.is_gpu)).define("REAL_BYTES", size_of(real));
  call.text(texts::common);
}

}  // namespace weft::detail::opencl::gemm
