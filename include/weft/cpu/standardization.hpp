// Layer, RMS and group norms.
//
// A tile of lines is cut into pieces that fit the first-level cache, and the pieces make up parts,
// both by shape alone. A tile of one piece is read once, and any other twice. Threads take whole
// tiles or, where those are few, parts. That changes no bit of the result.
#pragma once

#include <weft/cpu/reduce/affine_output.hpp>
#include <weft/cpu/reduce/lines.hpp>
#include <weft/cpu/reduce/moments.hpp>
#include <weft/cpu/reduce/transform_line.hpp>
#include <weft/graph/standardization.hpp>

namespace weft::detail::cpu {
inline namespace WEFT_ISA {

template <class W>
class standardization_kernel {
 public:
  static void run(fusion& work) {
    work.note_kernel("standardization");
    standardization_kernel(work).standardize();
  }

 private:
  using narrow = narrow_form<W>;

  static constexpr index_t piece_size = 16384 / bytes_of<W>;
  // A piece that is turned has runs of several cache lines on both sides.
  static constexpr index_t turned_rows = 256, turned_columns = 64;

  struct tile {
    ints origin;
    index_t lines;
    std::byte* memory;  // the worker's
  };

  explicit standardization_kernel(fusion& work)
      : how_(work.op->as<normalization>()),
        size_(arrange_standardization(work)),
        shape_(work.prologue.shape),
        last_(rank_of(shape_) - 1),
        along_(runs_along()),
        folds_rows_(along_ && last_ > size_.kept_rank),
        turns_input_(has_turned_input(work.prologue)),
        inner_(cut_last_axis()),
        rows_(folds_rows_ ? division::limited(shape_[-2], 1, piece_size / longest(inner_))
                          : division{1, 1, 1}),
        parts_(group_pieces()),
        time_(0.3 * static_cast<double>(size_.lines * size_.length)),
        tiles_(size_, shape_, along_ ? 1 : size_.pooled * ceil_div(16, size_.pooled), most_lines(),
               parts_.parts > 1 ? 1 : workers_for(time_)),
        main_(main_operand(work.prologue)),
        epilogue_(work.epilogue),
        input_(work.prologue, mover_of<W>, scratch_),
        output_(work.epilogue, mover_of<W>, scratch_),
        direct_type_(find_direct_type()),
        buffer_(scratch_.reserve<W>(tiles_.largest() * longest(rows_) * longest(inner_))),
        room_(moments<W>::room(tiles_.largest())),
        levels_(scratch_.reserve<W>(3 * room_)) {}

  static index_t longest(const division& cut) { return std::min(cut.largest(), cut.extent); }

  bool runs_along() const {
    const ints lines_and_length = {shape_[size_.kept_rank - 1], size_.length};
    sweep_geometry flattened = size_;
    flattened.kept_rank = 1;
    return size_.pooled == 1 && vectors_run_along(flattened, lines_and_length);
  }

  bool has_turned_input(const fused_work& input) const {
    const operand& values = input.operands[0];
    return !along_ && shape_[-1] >= turned_rows && input.stages.empty() && input.stores.empty() &&
           values.strides[-1] == 1 &&
           (values.type == dtype_of<W> || values.type == dtype_of<narrow>);
  }

  division cut_last_axis() const {
    if (turns_input_) return division::limited(shape_[-1], 64, turned_rows);
    if (along_) return division::limited(shape_[-1], 64, piece_size);
    const index_t rows = std::clamp<index_t>(piece_size / shape_[size_.kept_rank - 1], 16, 32);
    return division::limited(shape_[-1], 1, shape_[-1] <= 32 ? 32 : rows);
  }

  // The swept axes from this one on are cut, and the earlier ones are walked.
  int first_cut_axis() const { return folds_rows_ ? last_ - 1 : last_; }

  // About as many pieces in a part as there are parts, which keeps both running sums short.
  division group_pieces() const {
    const index_t pieces =
        product(shape_, size_.kept_rank, first_cut_axis()) * rows_.parts * inner_.parts;
    const index_t root = index_t{1} << (std::bit_width(to_size(pieces)) / 2);
    return division::limited(pieces, 1, std::max<index_t>(root, 4));
  }

  // Across lines, wide tiles keep the reads long.
  index_t most_lines() const {
    if (turns_input_) return turned_columns;
    if (!along_) return parts_.extent > 1 ? 1024 : std::min<index_t>(piece_size / shape_[-1], 512);
    return folds_rows_ ? 1 : piece_size / 2 / size_.length;
  }

  std::optional<dtype> find_direct_type() const {
    const int column_axis = along_ ? last_ : tiles_.axis;
    const dtype type = epilogue_.operands[0].type;
    // The last vectors of a row overlap, so what is done in place would be done twice.
    const operand& result = epilogue_.operands[0];
    const bool is_in_place = main_.memory == result.memory && main_.offset == result.offset;
    if (is_in_place || !suits_affine_output(epilogue_, column_axis)) return {};
    if (type == dtype_of<W>) return type;
    const bool has_gaps = folds_rows_ && main_.strides[-2] != shape_[-1];
    const bool lies_ready = input_.is_plain(column_axis) && main_.type == type && !has_gaps;
    return type == dtype_of<narrow> && lies_ready ? std::optional(type) : std::nullopt;
  }

  void standardize() {
    output_.bypass_caches_if_large();
    const int workers = workers_for(time_);
    if (parts_.parts > 1 && workers > 1 && tiles_.count() < 4 * workers) return by_parts();
    run_items(time_, tiles_.count(), scratch_, [&](index_t number, std::byte* memory) {
      const tile at = locate_tile(number, memory);
      const moments<W> total = level(at, 0);
      const plane last_read = measure_part(at, 0, total);
      for (index_t part = 1; part < parts_.parts; ++part) {
        measure_part(at, part, level(at, 1));
        total.merge(level(at, 1));
      }
      settle(total);
      write_pieces(at, {0, parts_.extent}, total,
                   parts_.extent == 1 && !turns_input_ ? &last_read : nullptr);
    });
  }

  void by_parts() {
    const index_t count = tiles_.count() * parts_.parts;
    const ref<storage> table =
        allocate_storage(host_backend::instance(), count * room_ * bytes_of<W>);
    const auto entry = [&](const tile& at, index_t item) {
      return moments_in(data_of<W>(*table, item * room_), at);
    };
    run_items(time_ / 2, count, scratch_, [&](index_t item, std::byte* memory) {
      const tile at = locate_tile(item / parts_.parts, memory);
      measure_part(at, item % parts_.parts, entry(at, item));
    });
    for (index_t first = 0; first < count; first += parts_.parts) {
      const tile at = locate_tile(first / parts_.parts, nullptr);
      for (index_t part = 1; part < parts_.parts; ++part) {
        entry(at, first).merge(entry(at, first + part));
      }
      settle(entry(at, first));
    }
    run_items(time_, count, scratch_, [&](index_t item, std::byte* memory) {
      const tile at = locate_tile(item / parts_.parts, memory);
      const index_t part = item % parts_.parts;
      write_pieces(at, parts_[part], entry(at, item - part), nullptr);
    });
  }

  tile locate_tile(index_t number, std::byte* memory) const {
    tile found{{}, 0, memory};
    found.lines = tiles_.locate(number, found.origin);
    return found;
  }

  moments<W> moments_in(W* memory, const tile& at) const {
    return {memory, at.lines, how_.method == normalizer::z_score};
  }

  // Scratch for the moments of a tile, of a part and of a piece.
  moments<W> level(const tile& at, index_t depth) const {
    return moments_in(levels_.in(at.memory) + depth * room_, at);
  }

  // The block refers to `origin`, which starts as the tile's.
  block locate_piece(index_t piece, index_t lines, ints& origin) const {
    interval inner{0, inner_.extent}, rows{0, rows_.extent};
    if (parts_.extent > 1) {
      inner = inner_[piece % inner_.parts];
      rows = rows_[piece / inner_.parts % rows_.parts];
      unflatten(piece / inner_.parts / rows_.parts, shape_, size_.kept_rank, first_cut_axis(),
                origin);
    }
    origin[last_] = inner.first;
    if (!along_) return {origin, last_, tiles_.axis, inner.count, lines};
    if (!folds_rows_) return {origin, tiles_.axis, last_, lines, inner.count};
    origin[last_ - 1] = rows.first;
    return {origin, last_ - 1, last_, rows.count, inner.count};
  }

  // Rows that belong to one line come without gaps.
  plane read(const block& area, std::byte* memory) const {
    if (direct_type_ == dtype::f16) return locate(main_, area);
    const plane found = input_.read(area, buffer_.in(memory), memory);
    if (!folds_rows_ || area.rows == 1 || found.row_stride == area.columns) return found;
    const plane joined = plane::of(buffer_.in(memory), area.columns);
    input_.read_into(area, joined, memory);
    return joined;
  }

  // The input's next piece, if that is easy to tell.
  lookahead after(const block& area, const std::byte* otherwise) const {
    const plane here = locate(main_, area);
    const bool has_gaps = folds_rows_ && area.rows > 1 && here.row_stride != area.columns;
    if (here.column_stride != 1 || has_gaps) return {otherwise, 0, 0};
    return lookahead::of(area.rows > 1 ? here.from(area.rows, 0) : here.from(0, area.columns));
  }

  template <class T>
  void measure(const block& area, const plane& values, const moments<W>& into) const {
    if (turns_input_) {
      const plane lines = values.transposed();
      return into.template measure_rows<T>(lines, area.rows, lookahead::of(lines.from(1, 0)));
    }
    const lookahead upcoming = after(area, values.data);
    if (!along_) return into.template measure_columns<T>(values, area.rows, upcoming);
    into.template measure_rows<T>(values, area.columns * (folds_rows_ ? area.rows : 1), upcoming);
  }

  // Returns the values of its last piece.
  plane measure_part(const tile& at, index_t part, const moments<W>& total) const {
    const interval pieces = parts_[part];
    ints origin = at.origin;
    plane values{};
    for (index_t piece = pieces.first; piece < pieces.end(); ++piece) {
      const block area = locate_piece(piece, at.lines, origin);
      const moments<W> own = piece == pieces.first ? total : level(at, 2);
      values = turns_input_ ? locate(main_, area) : read(area, at.memory);
      values.type == dtype_of<W> ? measure<W>(area, values, own)
                                 : measure<narrow>(area, values, own);
      if (piece > pieces.first) total.merge(own);
    }
    return values;
  }

  void settle(const moments<W>& total) const {
    if (size_.pooled > 1) total.pool(size_.pooled);
    total.settle(how_.epsilon);
  }

  // `held` has the values of a lone piece, if they are still there.
  void write_pieces(const tile& at, interval pieces, const moments<W>& settled,
                    const plane* held) const {
    ints origin = at.origin;
    for (index_t piece = pieces.first; piece < pieces.end(); ++piece) {
      const block area = locate_piece(piece, at.lines, origin);
      plane from = held != nullptr ? *held : read(area, at.memory);
      if (direct_type_ && area.columns >= affine_output<W>::least_columns) {
        from.type == dtype_of<W> ? write_directly<W>(area, from, settled)
                                 : write_directly<narrow>(area, from, settled);
        continue;
      }
      if (from.type != dtype_of<W>) from = input_.read(area, buffer_.in(at.memory), at.memory);
      write_through_buffer(area, from, settled, at.memory);
    }
  }

  // Calls write(first row, rows, their standardizers). Across lines, rows go `together`.
  template <class Write>
  WEFT_INLINE void for_rows(index_t rows, index_t together, const moments<W>& settled,
                            const Write& write) const {
    if (along_) {
      for (index_t row = 0; row < rows; ++row) write(row, 1, settled.of_row(folds_rows_ ? 0 : row));
    } else {
      for (index_t row = 0; row < rows; row += together) {
        write(row, std::min(together, rows - row), settled.of_columns());
      }
    }
  }

  template <class T>
  WEFT_NOINLINE void write_directly(const block& area, const plane& from,
                                    const moments<W>& settled) const {
    const affine_output<T> output(epilogue_, area, output_.bypasses_caches());
    const lookahead upcoming = after(area, from.data);
    // Stores past the caches are quickest in order, which only the conversions of halves outweigh.
    const bool keeps_order = output_.bypasses_caches() && std::same_as<T, W>;
    for_rows(area.rows, output.has_like_rows() && !keeps_order ? 4 : 1, settled,
             [&](index_t row, index_t count, const auto& standard)
                 WEFT_INLINE_LAMBDA { output.write_rows(row, count, from, standard, upcoming); });
  }

  WEFT_NOINLINE void write_through_buffer(const block& area, const plane& from,
                                          const moments<W>& settled, std::byte* memory) const {
    const plane to = plane::of(buffer_.in(memory), area.columns);
    const lookahead upcoming = after(area, from.data);
    const index_t rows = folds_rows_ ? 1 : area.rows;
    for_rows(rows, 1, settled, [&](index_t row, index_t, const auto& standard) WEFT_INLINE_LAMBDA {
      transform_line(from.from(row, 0).as<W>(), to.from(row, 0).as<W>(),
                     area.rows / rows * area.columns, false,
                     [=, next = upcoming.row(row)](const batch<W>& x, index_t at) {
                       next.fetch(at);
                       return standard(at)(x);
                     });
    });
    output_.write(area, to, memory);
  }

  const normalization& how_;
  standardization_geometry size_;
  const ints& shape_;
  int last_;
  bool along_;
  // A line has several axes, and a piece is some rows of one line.
  bool folds_rows_;
  // Results are written across lines that lie along memory. They are measured as they lie.
  bool turns_input_;
  division inner_;  // the last axis, into pieces
  division rows_;   // the one before it, if folds_rows_
  division parts_;  // the pieces
  double time_;
  line_tiles tiles_;
  const operand& main_;
  const fused_work& epilogue_;
  scratch_plan scratch_;
  evaluator input_;
  evaluator output_;
  // That of affine_output, if it can serve. Half input is then not widened first.
  std::optional<dtype> direct_type_;
  scratch_slot<W> buffer_;
  index_t room_;
  scratch_slot<W> levels_;
};

}  // namespace WEFT_ISA
}  // namespace weft::detail::cpu
