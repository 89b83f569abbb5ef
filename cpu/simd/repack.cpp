// Rows whose samples move, and perhaps change depth, in a pattern that repeats.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/repack.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <bit>

#include "cpu/simd/blocks-inl.hpp"
#include "cpu/simd/dispatch.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if ZESCALE_BLOCKS

using Kind = Repacking::Kind;
using Layout = Repacking::Layout;
using Shortcut = Repacking::Shortcut;
using Loop = ConversionKernels::RepackLoop;
constexpr int step_vectors = Repacking::step / vector_bytes;

template <typename Table>
HWY_INLINE Bytes share_of(const Table& table, std::ptrdiff_t vector) {
  return load_bytes(reinterpret_cast<const std::uint8_t*>(table.data()) + vector * vector_bytes);
}

// One vector of each step, in turn.
template <Kind What, Layout Where, int Parts, int Rows>
class Gatherer {
 public:
  HWY_INLINE Gatherer(const Repacking& tables, const RepackedRow& row, int vector)
      : kept_(share_of(tables.kept, vector)),
        set_(share_of(tables.set, vector)),
        raise_(BitCast(u16, share_of(tables.raise, vector))),
        highest_(Set(i16, static_cast<std::int16_t>(tables.highest))),
        drop_(tables.drop),
        shift_(tables.shift) {
    for (int i = 0; i < Parts; ++i) {
      // With fewer parts than the loop has, the last is gathered twice.
      const int index = std::min(i, tables.part_count - 1);
      const Repacking::Part& part = tables.parts[index];
      parts_[i] = {row.sources[0][index] + part.windows[vector],
                   row.sources[1][index] - row.sources[0][index],
                   part.windows[1] - part.windows[0],
                   part.advance,
                   part.drop,
                   share_of(part.shuffle, vector),
                   BitCast(u16, share_of(part.raise, vector)),
                   share_of(part.placing, vector)};
    }
    gains_[0] = BitCast(u16, share_of(tables.gains, vector));
    if constexpr (Rows == 2) {
      gains_[1] = MulHigh(gains_[0], Set(u16, static_cast<std::uint16_t>(row.eighths << 13)));
      gains_[0] = gains_[0] - gains_[1];
    }
    for (int i = 0; i < 2; ++i) {
      offsets_[i] = BitCast(i16, share_of((*row.offsets)[(row.first_step + i) % 2], vector));
    }
  }

  [[nodiscard]] HWY_INLINE Bytes set() const { return set_; }

  // For two steps.
  HWY_INLINE void prefetch() const {
    for (int i = 0; i < Parts; ++i) {
      for (int row = 0; row < Rows; ++row) {
        prefetch_source(address(i, row) + source_ahead +
                        (Where != Layout::shared ? i * (cache_line - block) : 0));
      }
    }
  }

  // What is stored; or for bytes, the words that are to be narrowed.
  HWY_INLINE Bytes next(int parity) {
    const Bytes result = made(parity);
    for (Part& part : parts_) part.at += is_dense ? Parts * Repacking::step : part.advance;
    return result;
  }

  // As next(), for Shortcut::halves: loads whole vectors, and orders the halves afterwards.
  HWY_INLINE Bytes next_halves() {
    Bytes all = Zero(u8);
    for (int i = 0; i < Parts; ++i) {
      const std::ptrdiff_t at = std::ptrdiff_t{i} * vector_bytes;
      Bytes bytes = LoadU(u8, address(0, 0) + at);
      if constexpr (Rows == 2) bytes = AverageRound(bytes, LoadU(u8, address(0, 1) + at));
      all = all | TableLookupBytesOr0(bytes, parts_[i].shuffle);
    }
    for (Part& part : parts_) part.at += Parts * Repacking::step;
    return halves_apart(all);
  }

 private:
  static constexpr bool is_dense = Where == Layout::dense;
  static constexpr int block = Repacking::block;

  struct Part {
    const std::uint8_t* at;
    std::ptrdiff_t below;
    std::ptrdiff_t apart;
    std::ptrdiff_t advance;
    int drop;
    Bytes shuffle;
    Shorts raise;
    Bytes placing;
  };

  [[nodiscard]] HWY_INLINE const std::uint8_t* address(int index, int row) const {
    const Part& part = parts_[is_dense ? 0 : index];
    return part.at + row * part.below + (is_dense ? index * block : 0);
  }

  [[nodiscard]] HWY_INLINE Bytes load(int index, int row) const {
    const std::uint8_t* from = address(index, row);
    if constexpr (Where == Layout::shared) return repeated_block(from);
    if constexpr (is_dense && Parts == 1) return LoadU(u8, from);
    return load_apart(from, is_dense ? Parts * block : parts_[index].apart);
  }

  [[nodiscard]] HWY_INLINE Bytes gathered(int row) const {
    Bytes all = Zero(u8);
    for (int i = 0; i < Parts; ++i) {
      const Part& part = parts_[i];
      Bytes bytes = load(i, row);
      if constexpr (What == Kind::shuffle && Rows == 2) bytes = AverageRound(bytes, load(i, 1));
      bytes = TableLookupBytesOr0(bytes, part.shuffle);
      if constexpr (What == Kind::fields) {
        const Shorts words = ShiftRightSame(BitCast(u16, bytes), part.drop) * part.raise;
        bytes = TableLookupBytesOr0(BitCast(u8, words), part.placing);
      }
      all = all | bytes;
    }
    return all;
  }

  [[nodiscard]] HWY_INLINE Words values() const {
    Words sum = Zero(i16);
    for (int row = 0; row < Rows; ++row) {
      if constexpr (What == Kind::pairs) {
        sum = sum + dot_bytes(gathered(row), Set(u8, 64 / Rows));
      } else {
        const Shorts raised = (BitCast(u16, gathered(row)) * raise_) & BitCast(u16, kept_);
        sum = sum + BitCast(i16, MulHigh(raised, gains_[row]));
      }
    }
    return sum;
  }

  [[nodiscard]] HWY_INLINE Bytes made(int parity) const {
    if constexpr (What == Kind::shuffle || What == Kind::fields) {
      return OrAnd(set_, kept_, gathered(0));
    } else if constexpr (What == Kind::shifted) {
      const Shorts samples = ShiftRightSame(BitCast(u16, gathered(0)), drop_);
      return BitCast(u8, ShiftLeftSame(samples, shift_)) | set_;
    } else if constexpr (What == Kind::values) {
      return BitCast(u8, values());
    } else if constexpr (What == Kind::shorts) {
      const Words finished = ShiftRightSame(SaturatedAdd(values(), offsets_[parity]), drop_);
      return BitCast(u8, ShiftLeftSame(Clamp(finished, Zero(i16), highest_), shift_)) | set_;
    } else {
      constexpr int drop = Repacking::value_bits - 8;
      return BitCast(u8, hn::ShiftRight<drop>(SaturatedAdd(values(), offsets_[parity])));
    }
  }

  std::array<Part, Parts> parts_{};
  Bytes kept_;
  Bytes set_;
  Shorts raise_;
  std::array<Shorts, Rows> gains_{};
  std::array<Words, 2> offsets_{};
  Words highest_;
  int drop_;
  int shift_;
};

// Makes pairs of steps, and returns how many steps that was. The samples stay where they lie in
// their words, and the mask and the offsets move to them.
HWY_INLINE int take_top_bits(const Repacking& tables, const RepackedRow& row) {
  const int raise = std::countr_zero(tables.raise[0]);
  const Shorts kept = ShiftRightSame(BitCast(u16, share_of(tables.kept, 0)), raise);
  std::array<Shorts, 2> offsets{};
  for (int i = 0; i < 2; ++i) {
    const Words offset = BitCast(i16, share_of((*row.offsets)[(row.first_step + i) % 2], 0));
    if (!AllFalse(i16, offset < Zero(i16))) return 0;
    offsets[i] = ShiftRightSame(BitCast(u16, offset + offset), raise);
  }
  const std::uint8_t* from = row.sources[0][0] + tables.parts[0].windows[0];
  std::uint8_t* to = row.targets[0];
  const auto words = [&](std::ptrdiff_t i) HWY_ATTR {
    const Shorts samples = BitCast(u16, LoadU(u8, from + i * vector_bytes)) & kept;
    return BitCast(i16, ShiftRightSame(SaturatedAdd(samples, offsets[i]), 8 - raise));
  };
  for (int left = row.steps; left >= 2; left -= 2) {
    prefetch_source(from + source_ahead);
    StoreU(narrow(words(0), words(1)), u8, to);
    from += 2 * vector_bytes;
    to += vector_bytes;
  }
  return row.steps / 2 * 2;
}

template <Kind What, Layout Where, int Parts, int Rows>
HWY_FLATTEN std::uint32_t repack_row(const Repacking& tables, const RepackedRow& row) {
  constexpr bool narrows = What == Kind::bytes || What == Kind::pairs;
  Gatherer<What, Where, Parts, Rows> first(tables, row, 0);
  Gatherer<What, Where, Parts, Rows> second(tables, row, step_vectors - 1);
  const std::ptrdiff_t block = tables.target_block;
  const std::ptrdiff_t advance = block * (vector_bytes / Repacking::block);
  std::uint8_t* to = row.targets[0];
  std::uint8_t* other = row.targets[1];
  Bytes common = Set(u8, 0xff);
  const auto narrowed = [&](Bytes a, Bytes b) HWY_ATTR {
    const Bytes bytes = narrow_blocks(u8, BitCast(i16, a), BitCast(i16, b));
    if constexpr (What == Kind::pairs) common = common & bytes;
    return bytes | first.set();
  };
  // Gives the vectors of two steps, two at a time.
  const auto two_steps = [&](auto store) HWY_ATTR {
    first.prefetch();
    for (int parity = 0; parity < step_vectors; ++parity) {
      const Bytes a = first.next(parity);
      store(a, step_vectors == 1 ? first.next(1) : second.next(parity));
    }
  };
  const auto store_one = [&](Bytes bytes) HWY_ATTR {
    if constexpr (narrows) {
      store_apart<8>(narrowed(bytes, bytes), to, block);
    } else if (other != nullptr) {
      const hn::Half<decltype(u8)> half;
      StoreU(LowerHalf(half, halves_apart(bytes)), half, to);
      StoreU(UpperHalf(half, halves_apart(bytes)), half, other);
      other += advance;
    } else {
      store_apart<16>(bytes, to, block);
    }
    to += advance;
  };

  int left = row.steps;
  if constexpr (What == Kind::shuffle && Where == Layout::dense && Parts == 2) {
    if (tables.shortcut == Shortcut::halves) {
      for (; left >= 2; left -= 2, to += 2 * vector_bytes) {
        first.prefetch();
        const Bytes a = first.next_halves();
        const Bytes b = first.next_halves();
        StoreU(a, u8, to);
        StoreU(b, u8, to + vector_bytes);
      }
    }
  }
  if ((Parts < 4 || Where == Layout::shared) && step_vectors == 1 &&
      block == (narrows ? Repacking::block / 2 : Repacking::block)) {
    for (; left >= 2; left -= 2) {
      two_steps([&](Bytes a, Bytes b) HWY_ATTR {
        StoreU(narrows ? halves_apart(narrowed(a, b)) : a, u8, to);
        if constexpr (!narrows) StoreU(b, u8, to + vector_bytes);
        to += narrows ? vector_bytes : 2 * vector_bytes;
      });
    }
  }
  for (; left >= 2; left -= 2) {
    two_steps([&](Bytes a, Bytes b) HWY_ATTR {
      store_one(a);
      store_one(b);
    });
  }
  if (left != 0) store_one(first.next(0));
  if (left != 0 && step_vectors == 2) store_one(second.next(0));
  return What == Kind::pairs ? common_groups(common) : 0;
}

[[maybe_unused]] std::uint32_t top_bits_row(const Repacking& tables, const RepackedRow& row) {
  const std::ptrdiff_t done = take_top_bits(tables, row);
  if (done == row.steps) return 0;
  RepackedRow rest = row;
  rest.sources[0][0] += done * Repacking::step;
  rest.targets[0] += done * Repacking::block;
  rest.steps -= static_cast<int>(done);
  return repack_row<Kind::bytes, Layout::dense, 1, 1>(tables, rest);
}

template <bool FirstIsEven>
std::uint32_t interleave_row(const Repacking& tables, const RepackedRow& row) {
  // Of the other two parts: the bytes between the first part's, for two steps.
  std::array<std::array<Bytes, step_vectors>, 2> shuffles{};
  std::array<const std::uint8_t*, 3> from{};
  for (int i = 0; i < 3; ++i) from[i] = row.sources[0][i] + tables.parts[i].windows[0];
  for (int i = 0; i < 2; ++i) {
    const auto between = [&](int vector) HWY_ATTR {
      const Shorts pairs =
          BitCast(u16, share_of(tables.parts[i + 1].shuffle, vector % step_vectors));
      const Shorts indices = FirstIsEven ? hn::ShiftRight<8>(pairs) : pairs & Set(u16, 0xff);
      return BitCast(i16, indices + Set(u16, static_cast<std::uint16_t>(vector / step_vectors *
                                                                        Repacking::block / 2)));
    };
    for (int v = 0; v < step_vectors; ++v)
      shuffles[i][v] = narrow_blocks(u8, between(2 * v), between(2 * v + 1));
  }
  std::uint8_t* to = row.targets[0];
  const std::ptrdiff_t end = std::ptrdiff_t{row.steps} * Repacking::block / 2;
  for (std::ptrdiff_t at = 0; at < end; at += Repacking::block) {
    prefetch_source(from[0] + 2 * at + source_ahead);
    const Bytes second = repeated_block(from[1] + at);
    const Bytes third = repeated_block(from[2] + at);
    for (std::ptrdiff_t v = 0; v < step_vectors; ++v, to += 2 * vector_bytes) {
      Bytes even = halves_apart(LoadU(u8, from[0] + 2 * at + v * vector_bytes));
      Bytes odd =
          TableLookupBytesOr0(second, shuffles[0][v]) | TableLookupBytesOr0(third, shuffles[1][v]);
      if constexpr (!FirstIsEven) std::swap(even, odd);
      StoreU(InterleaveLower(u8, even, odd), u8, to);
      StoreU(InterleaveUpper(u8, even, odd), u8, to + vector_bytes);
    }
  }
  return 0;
}

// Layouts have loops of their own only where common formats need them, to keep the build short.
template <Kind What, int Rows>
Loop loop_for(const Repacking& tables) {
  constexpr bool tuned = step_vectors == 1 && What != Kind::fields;
  const int parts = tables.part_count;
  if constexpr (What == Kind::shuffle && Rows == 1) {
    if (tables.shortcut == Shortcut::interleaved) {
      return tables.parts[0].shuffle[0] == 0 ? interleave_row<true> : interleave_row<false>;
    }
  }
  if constexpr (tuned && What == Kind::bytes && Rows == 1) {
    if (tables.shortcut == Shortcut::top_bits) return top_bits_row;
  }
  if constexpr (tuned) {
    if (tables.layout == Layout::dense && parts == 1)
      return repack_row<What, Layout::dense, 1, Rows>;
    if (tables.layout == Layout::dense && parts == 2)
      return repack_row<What, Layout::dense, 2, Rows>;
  }
  if constexpr (tuned && What == Kind::values) {
    if (tables.layout == Layout::shared && parts == 1)
      return repack_row<What, Layout::shared, 1, Rows>;
  }
  if constexpr (tuned && Rows == 1 && (What == Kind::shuffle || What == Kind::shorts)) {
    if (tables.layout == Layout::shared && parts == 2)
      return repack_row<What, Layout::shared, 2, 1>;
    if (tables.layout == Layout::shared && parts == 3)
      return repack_row<What, Layout::shared, 3, 1>;
  }
  if constexpr (tuned && Rows == 1 && What == Kind::bytes) {
    if (tables.layout == Layout::shared && parts > 2) return repack_row<What, Layout::shared, 4, 1>;
  }
  if constexpr (tuned && Rows == 1 && What == Kind::shifted) {
    if (tables.layout == Layout::shared && parts == 2)
      return repack_row<What, Layout::shared, 2, 1>;
  } else if constexpr (tuned && Rows == 1) {
    if (parts == 1) return repack_row<What, Layout::any, 1, Rows>;
  }
  if constexpr (step_vectors == 1 && Rows == 1 && (What == Kind::shuffle || What == Kind::fields)) {
    if (parts == 3) return repack_row<What, Layout::any, 3, Rows>;
  }
  return parts <= 2 ? repack_row<What, Layout::any, 2, Rows>
                    : repack_row<What, Layout::any, 4, Rows>;
}

template <Kind What>
constexpr std::array by_rows{loop_for<What, 1>, loop_for<What, What >= Kind::fields ? 1 : 2>};

Loop repack_loop(const Repacking& tables, int rows) {
  static constexpr std::array choices{
      by_rows<Kind::shuffle>, by_rows<Kind::values>, by_rows<Kind::bytes>,  by_rows<Kind::shorts>,
      by_rows<Kind::pairs>,   by_rows<Kind::fields>, by_rows<Kind::shifted>};
  return choices[static_cast<int>(tables.kind)][rows - 1](tables);
}

#endif

void add_repack_for_target([[maybe_unused]] RowKernels& kernels) {
#if ZESCALE_BLOCKS
  kernels.conversion.repack_loop = repack_loop;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_repack)
#endif
