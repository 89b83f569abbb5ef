// The colour matrix between packed RGB and YUV of the same size.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/blocks-inl.hpp"
#include "cpu/simd/dispatch.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if ZESCALE_BLOCKS

constexpr int blocks_per_vector = vector_bytes / Repacking::block;

// `Adjacent` is for blocks that lie end to end.
template <bool Adjacent, bool TwoRows, bool Blends>
class PixelSummer {
 public:
  HWY_INLINE explicit PixelSummer(const PixelSums& sums)
      : advance_(Adjacent ? Repacking::block : sums.advance),
        first_(repeated_block(sums.shuffles[0].data())),
        second_(repeated_block(sums.shuffles[1].data())),
        factors_(repeated_block(sums.factors.data())),
        multipliers_(BitCast(i32, repeated_block(sums.multipliers.data()))),
        offsets_(BitCast(i32, repeated_block(sums.offsets.data()))) {}

  [[nodiscard]] HWY_INLINE std::ptrdiff_t advance() const {
    return 4 * blocks_per_vector * advance_;
  }

  HWY_INLINE Bytes operator()(const std::uint8_t* row, const std::uint8_t* below) const {
    const auto sums = [&](std::ptrdiff_t vector) HWY_ATTR {
      const std::ptrdiff_t at = vector * blocks_per_vector * advance_;
      Bytes pixels = load(row + at);
      if constexpr (TwoRows) pixels = AverageRound(pixels, load(below + at));
      Bytes lanes = TableLookupBytes(pixels, first_);
      if constexpr (Blends) lanes = AverageRound(lanes, TableLookupBytes(pixels, second_));
      return hn::ShiftRight<PixelSums::fraction_bits>(
          dot_words(BitCast(i32, dot_bytes(lanes, factors_)), multipliers_) + offsets_);
    };
    return groups_in_order(narrow_blocks(u8, narrow_blocks(i16, sums(0), sums(1)),
                                         narrow_blocks(i16, sums(2), sums(3))));
  }

 private:
  HWY_INLINE Bytes load(const std::uint8_t* from) const {
    return Adjacent ? LoadU(u8, from) : load_apart(from, advance_);
  }

  std::ptrdiff_t advance_;
  Bytes first_;
  Bytes second_;
  Bytes factors_;
  Sums multipliers_;
  Sums offsets_;
};

// Stores `bytes` from sample `at` on, in one row or in turn in two.
HWY_INLINE void store_sums(Bytes bytes, std::array<std::uint8_t*, 2> rows, std::ptrdiff_t at) {
  if (rows[1] == nullptr) return StoreU(bytes, u8, rows[0] + at);
  const hn::Half<decltype(u8)> half;
  const Shorts pairs = BitCast(u16, bytes);
  const Bytes apart =
      narrow(BitCast(i16, pairs & Set(u16, 0xff)), BitCast(i16, hn::ShiftRight<8>(pairs)));
  StoreU(LowerHalf(half, apart), half, rows[0] + at / 2);
  StoreU(UpperHalf(half, apart), half, rows[1] + at / 2);
}

template <bool Adjacent, bool TwoRows, bool Blends>
HWY_FLATTEN void sum_row(const PixelSums& sums, const PixelSumRow& shared_row) {
  const PixelSumRow row = shared_row;
  const PixelSummer<Adjacent, TwoRows, Blends> summer(sums);
  const std::ptrdiff_t advance = summer.advance();
  const std::ptrdiff_t last_from = sums.source_bytes - (advance + Repacking::block - sums.advance);
  const int samples = sums.samples;
  std::ptrdiff_t from = 0;
  int at = 0;
  for (; at + vector_bytes <= samples && from <= last_from; at += vector_bytes, from += advance) {
    for (int line = 0; line < 4 * vector_bytes; line += cache_line) {
      prefetch_source((TwoRows ? row.upcoming : row.sources[0] + source_ahead) + from + line);
    }
    store_sums(summer(row.sources[0] + from, row.sources[1] + from), row.targets, at);
  }
  // The rest goes through copies, since a frame's row ends where it ends.
  for (; at < samples; at += vector_bytes, from += advance) {
    std::array<std::array<std::uint8_t, 4 * vector_bytes + Repacking::block>, 2> pixels{};
    const auto bytes = static_cast<std::size_t>(std::min(sums.source_bytes - from, advance));
    for (int i = 0; i < (TwoRows ? 2 : 1); ++i) {
      std::memcpy(pixels[i].data(), row.sources[i] + from, bytes);
      std::memcpy(&pixels[i][bytes], row.sources[i] + from + bytes - sums.pixel_bytes,
                  sums.pixel_bytes);
    }
    std::array<std::array<std::uint8_t, vector_bytes>, 2> made;
    const int rows = row.targets[1] == nullptr ? 1 : 2;
    store_sums(summer(pixels[0].data(), pixels[1].data()),
               {made[0].data(), rows == 2 ? made[1].data() : nullptr}, 0);
    for (int i = 0; i < rows; ++i) {
      std::memcpy(row.targets[i] + at / rows, made[i].data(),
                  static_cast<unsigned>(std::min(samples - at, vector_bytes) / rows));
    }
  }
}

template <bool Adjacent>
constexpr std::array sum_loops{sum_row<Adjacent, false, false>, sum_row<Adjacent, false, true>,
                               sum_row<Adjacent, true, false>, sum_row<Adjacent, true, true>};

void sum_pixels(const PixelSums& sums, const PixelSumRow& row) {
  const auto& loops = sums.advance == Repacking::block ? sum_loops<true> : sum_loops<false>;
  loops[(row.sources[0] != row.sources[1] ? 2 : 0) + (sums.blends ? 1 : 0)](sums, row);
}

using Chroma = RgbRow::Chroma;
using EvenAndOdd = std::array<Words, 2>;

template <Chroma Kind>
HWY_INLINE EvenAndOdd chroma_of(const RgbRow::ChromaRows& rows, std::ptrdiff_t at) {
  const auto load = [at](const std::int16_t* row)
                        HWY_ATTR { return BitCast(u16, LoadU(i16, row + at)); };
  const auto mean = [](Shorts a, Shorts b) HWY_ATTR { return BitCast(i16, AverageRound(a, b)); };
  const Shorts own = load(rows.own);
  if constexpr (Kind == Chroma::shared) {
    return {BitCast(i16, own), BitCast(i16, own)};
  } else if constexpr (Kind == Chroma::halfway) {
    return {BitCast(i16, own), mean(load(rows.before), load(rows.after))};
  } else {
    return {mean(own, AverageRound(own, load(rows.before))),
            mean(own, AverageRound(own, load(rows.after)))};
  }
}

// The luma and the pairs of chroma in two vectors of packed 4:2:2.
HWY_INLINE std::array<Shorts, 2> unpack_422(const std::uint8_t* from, Bytes unpacking) {
  const hn::Repartition<std::uint64_t, decltype(u8)> u64;
  const auto halves = [&](std::ptrdiff_t block) HWY_ATTR {
    const Bytes bytes = load_apart(from + block * Repacking::block, Repacking::step);
    return BitCast(u64, TableLookupBytes(bytes, unpacking));
  };
  return {BitCast(u16, InterleaveLower(u64, halves(0), halves(1))),
          BitCast(u16, InterleaveUpper(u64, halves(0), halves(1)))};
}

template <Chroma Kind, int PixelBytes, bool Packed>
HWY_FLATTEN void rgb_row(const RgbRow& shared_row) {
  constexpr int ahead = 1024;
  constexpr std::array<std::uint8_t, 16> in_turn{0, 8,  1, 9,  2, 10, 3, 11,
                                                 4, 12, 5, 13, 6, 14, 7, 15};
  const RgbRow row = shared_row;  // Stores cannot change a local copy.
  const Bytes order = repeated_block(in_turn.data());
  const Bytes unpacking = Packed ? repeated_block(row.unpacking) : order;
  const auto times = [](Words values, std::int16_t gain)
                         HWY_ATTR { return MulFixedPoint15(values, Set(i16, gain)); };
  const auto step = [&](std::ptrdiff_t x, const std::uint8_t* luma_bytes,
                        std::uint8_t* to) HWY_ATTR {
    std::array<Shorts, 2> luma{};
    std::array<Shorts, 2> unpacked{};
    if constexpr (Packed) unpacked = unpack_422(luma_bytes, unpacking);
    if (Packed || luma_bytes != nullptr) {
      const Shorts pairs = Packed ? unpacked[0] : BitCast(u16, LoadU(u8, luma_bytes));
      luma = {hn::ShiftLeft<8>(pairs), pairs & Set(u16, 0xff00)};
    } else {
      for (int i = 0; i < 2; ++i) {
        const Shorts values = BitCast(u16, LoadU(i16, row.luma[i] + x / 2));
        luma[i] = values + values;
      }
    }
    EvenAndOdd first{};
    EvenAndOdd last{};
    if constexpr (Packed && Kind == Chroma::shared) {
      constexpr int raise = Repacking::value_bits - 8;
      first.fill(BitCast(i16, hn::ShiftLeft<raise>(unpacked[1] & Set(u16, 0xff))));
      last.fill(BitCast(i16, hn::ShiftLeft<raise>(hn::ShiftRight<8>(unpacked[1]))));
    } else {
      first = chroma_of<Kind>(row.chroma[0], x / 2);
      last = chroma_of<Kind>(row.chroma[1], x / 2);
    }
    std::array<EvenAndOdd, 3> colours{};
    for (int i = 0; i < 2; ++i) {
      const Words light = BitCast(i16, MulHigh(luma[i], Set(u16, row.luma_gain)));
      const std::array<Words, 3> tints{
          times(first[i], row.outer_gains[0]),
          times(first[i], row.middle_gains[0]) + times(last[i], row.middle_gains[1]),
          times(last[i], row.outer_gains[1])};
      for (int c = 0; c < 3; ++c) {
        const Words tint = in_sequence(tints[c] + Set(i16, row.offsets[c]));
        colours[c][i] = hn::ShiftRight<RgbRow::fraction_bits>(light + tint);
      }
    }
    const auto bytes = [&](int c) HWY_ATTR {
      return TableLookupBytes(narrow_blocks(u8, colours[c][0], colours[c][1]), order);
    };
    if constexpr (PixelBytes == 3) {
      StoreInterleaved3(bytes(0), bytes(1), bytes(2), u8, to);
    } else {
      const Bytes alpha = row.alpha != nullptr ? LoadU(u8, row.alpha + x) : Set(u8, 0xff);
      row.alpha_first ? StoreInterleaved4(alpha, bytes(0), bytes(1), bytes(2), u8, to)
                      : StoreInterleaved4(bytes(0), bytes(1), bytes(2), alpha, u8, to);
    }
  };
  constexpr std::ptrdiff_t luma_step = Packed ? 2 : 1;
  const bool direct = Packed || row.luma_bytes != nullptr;
  std::uint8_t* to = row.target;
  std::ptrdiff_t x = 0;
  for (; x + vector_bytes <= row.pixels; x += vector_bytes, to += PixelBytes * vector_bytes) {
    for (int line = 0; line < PixelBytes * vector_bytes; line += cache_line) {
      prefetch_target(to + ahead + line);
    }
    if (direct) __builtin_prefetch(row.luma_bytes + luma_step * (x + ahead));
    step(x, direct ? row.luma_bytes + luma_step * x : nullptr, to);
  }
  if (x == row.pixels) return;
  const auto left = static_cast<std::size_t>(row.pixels - x);
  std::array<std::uint8_t, luma_step * vector_bytes> luma{};
  std::array<std::uint8_t, std::size_t{PixelBytes} * vector_bytes> made;
  const std::size_t luma_left = Packed ? (left + 1) / 2 * 4 : left;
  if (direct) std::memcpy(luma.data(), row.luma_bytes + luma_step * x, luma_left);
  step(x, direct ? luma.data() : nullptr, made.data());
  std::memcpy(to, made.data(), left * PixelBytes);
}

template <int PixelBytes, bool Packed>
constexpr std::array rgb_loops{rgb_row<Chroma::shared, PixelBytes, Packed>,
                               rgb_row<Chroma::halfway, PixelBytes, Packed>,
                               rgb_row<Chroma::quarter, PixelBytes, Packed>};

void to_rgb(const RgbRow& row) {
  const auto& of_four = row.unpacking != nullptr ? rgb_loops<4, true> : rgb_loops<4, false>;
  (row.pixel_bytes == 3 ? rgb_loops<3, false> : of_four)[static_cast<int>(row.kind)](row);
}

#endif

void add_matrix_for_target([[maybe_unused]] RowKernels& kernels) {
#if ZESCALE_BLOCKS
  kernels.conversion.sum_pixels = sum_pixels;
  kernels.conversion.to_rgb = to_rgb;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_matrix)
#endif
