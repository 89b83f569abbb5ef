// Bilinear rows of 8-bit samples.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/two_tap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <functional>
#include <numeric>
#include <utility>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

// One vector of a source row, filtered across: less 128, with 8 fraction bits. Signed samples are
// what lets the weights have all 8 bits.
template <int Parts>
class Across {
 public:
  HWY_INLINE Across(const TwoTapStrip& strip, std::ptrdiff_t vector)
      : gather_(strip.gather, vector), weights_(Load(u8, strip.weights + vector * vector_bytes)) {}

  HWY_INLINE Words operator()(const std::uint8_t* row) const {
    return dot_bytes(weights_, gather_(row) ^ Set(u8, 0x80));
  }
  [[nodiscard]] HWY_INLINE std::ptrdiff_t start() const { return gather_.start(); }

 private:
  Gather<Parts> gather_;
  Bytes weights_;
};

// Goes down one column of vectors, with tables and source rows in registers. Returns the AND of
// the bytes made.
template <bool ToBytes, int Parts>
HWY_INLINE Bytes blend_column(const TwoTapStrip& strip, int x, std::uint8_t* to,
                              std::ptrdiff_t stride, Prefetcher& prefetcher) {
  constexpr int lines = (Parts == 0 ? 8 : Parts) * (vector_bytes == cache_line ? 2 : 1);
  constexpr int target_ahead = 256;
  Across<Parts> left(strip, x / vector_words);
  Across<Parts> right(strip, x / vector_words + 1);
  const std::ptrdiff_t ahead = left.start() + strip.ahead;
  const Bytes opaque = repeated(strip.sink.opaque_bits);
  // Restores the 128, and adds half of what is about to be dropped.
  const Words base = BitCast(i16, Set(u16, ToBytes ? 0x8080 : 0x8002));
  Bytes common = Set(u8, 0xff);
  Words older_left = Zero(i16);
  Words older_right = Zero(i16);
  Words newer_left = Zero(i16);
  Words newer_right = Zero(i16);
  const std::uint8_t* const* next_row = strip.loads.data();
  const auto advance = [&]() HWY_ATTR {
    const std::uint8_t* row = *next_row++;
    prefetcher.step<lines>();
    __builtin_prefetch(row + ahead);
    if constexpr (vector_bytes == cache_line) __builtin_prefetch(row + ahead + cache_line);
    older_left = std::exchange(newer_left, left(row));
    older_right = std::exchange(newer_right, right(row));
  };
  const TwoTapStrip::Step* end = strip.steps.data() + strip.target.rows;
  for (const TwoTapStrip::Step* step = strip.steps.data(); step != end; ++step, to += stride) {
    if (step->loads > 0) {
      advance();
      if (step->loads > 1) advance();
    }
    const auto blend = [&](Words older, Words newer) HWY_ATTR {
      return base - MulFixedPoint15(older, BitCast(i16, Set(u32, step->weights[0]))) -
             MulFixedPoint15(newer, BitCast(i16, Set(u32, step->weights[1])));
    };
    const Words first = blend(older_left, newer_left);
    const Words second = blend(older_right, newer_right);
    if constexpr (ToBytes) {
      const Bytes bytes = high_bytes(first, second);
      common = common & bytes;
      prefetch_target(to + target_ahead);
      StoreU(bytes | opaque, u8, to);
    } else {
      Store(BitCast(u8, hn::ShiftRight<2>(BitCast(u16, first))), u8, to);
      Store(BitCast(u8, hn::ShiftRight<2>(BitCast(u16, second))), u8, to + vector_bytes);
    }
  }
  return common;
}

template <bool ToBytes>
struct TwoTapLoop {
  template <int Parts>
  HWY_FLATTEN static std::uint32_t run(const TwoTapStrip& strip, Prefetcher prefetcher) {
    const Strip& target = strip.target;
    std::array<std::array<std::uint8_t, vector_bytes>, strip_rows> ragged;
    Bytes common = Set(u8, 0xff);
    for (int x = 0; x < strip.sink.samples; x += vector_bytes) {
      const int room = strip.sink.samples - x;
      const bool whole = !ToBytes || room >= vector_bytes;
      std::uint8_t* to = whole ? target.data + (ToBytes ? x : 2 * x) : ragged[0].data();
      common = common & blend_column<ToBytes, Parts>(
                            strip, x, to, whole ? target.stride : vector_bytes, prefetcher);
      for (int y = 0; !whole && y < target.rows; ++y) {
        std::memcpy(target.row(y) + x, ragged[y].data(), room);
      }
    }
    HWY_ALIGN std::array<std::uint32_t, vector_sums> groups{};
    Store(BitCast(u32, common), u32, groups.data());
    return std::accumulate(groups.begin(), groups.end(), ~0U, std::bit_and());
  }
};

std::uint32_t two_tap(const TwoTapStrip& strip, const Prefetcher& prefetcher) {
  return strip.sink.kind == RowSink::Kind::bytes
             ? run_with_parts<TwoTapLoop<true>>(strip, prefetcher)
             : run_with_parts<TwoTapLoop<false>>(strip, prefetcher);
}

#endif

void add_two_tap_for_target([[maybe_unused]] RowKernels& kernels) {
#if HWY_TARGET != HWY_SCALAR
  kernels.two_tap = two_tap;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_two_tap)
#endif
