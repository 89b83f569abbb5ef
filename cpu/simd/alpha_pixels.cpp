// Alpha weighting: finding the rows that need it, and doing it on four-byte pixels, each held as
// four floats.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/alpha_pixels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

using Pixels = hn::Vec<decltype(f32)>;
constexpr hn::Rebind<std::uint8_t, decltype(f32)> stored;
constexpr int vector_pixels = vector_sums / 4;
static_assert(vector_pixels <= AlphaPixels::least_pixels);

// A value for each place in a pixel, over a whole vector.
template <typename Value>
HWY_INLINE Sums by_place(Value value) {
  alignas(16) std::array<std::int32_t, 4> lanes{};
  for (int place = 0; place < 4; ++place) lanes[place] = value(place);
  return LoadDup128(i32, lanes.data());
}

// The shuffle that fetches a pixel's float at `place`.
constexpr std::int32_t from(int place) { return 0x03020100 + place * 0x04040404; }

HWY_INLINE Pixels shuffled(Pixels pixels, Sums shuffle) {
  return BitCast(f32, TableLookupBytes(BitCast(i32, pixels), shuffle));
}

// The last vector overlaps the one before, to stay inside the row.
template <typename Visit>
HWY_INLINE void for_vectors(int pixels, Visit visit) {
  const std::ptrdiff_t last = std::ptrdiff_t{4} * (pixels - vector_pixels);
  for (std::ptrdiff_t at = 0; at < last; at += vector_sums) visit(at);
  visit(last);
}

HWY_FLATTEN void premultiply_pixels(const AlphaPixels& layout, const std::uint8_t* source,
                                    int pixels, float* row) {
  const int alpha = layout.source_alpha;
  const Sums alphas = by_place([alpha](int) { return from(alpha); });
  const auto is_alpha =
      RebindMask(f32, by_place([](int place) { return place; }) == Set(i32, alpha));
  for_vectors(pixels, [&](std::ptrdiff_t at) HWY_ATTR {
    const Pixels values = ConvertTo(f32, PromoteTo(i32, LoadU(stored, source + at)));
    StoreU(IfThenElse(is_alpha, values, values * shuffled(values, alphas)), f32, row + at);
  });
}

// `Count` is that of `taps`, or 0 for any.
template <int Count>
HWY_FLATTEN void filter_pixels_by(FloatTaps taps, const float* source, float* result) {
  const hn::Full128<float> pixel;
  const std::ptrdiff_t count = Count != 0 ? Count : taps.count;
  for (int j = 0; j < taps.samples; ++j, taps.weights += count, result += 4) {
    const float* pixels = source + std::ptrdiff_t{4} * taps.first[j];
    auto sum = Load(pixel, pixels) * Set(pixel, taps.weights[0]);
#pragma GCC unroll 4
    for (std::ptrdiff_t k = 1; k < count; ++k) {
      sum = MulAdd(Load(pixel, pixels + 4 * k), Set(pixel, taps.weights[k]), sum);
    }
    Store(sum, pixel, result);
  }
}

void filter_pixels(const FloatTaps& taps, const float* source, float* result) {
  taps.count == 2 ? filter_pixels_by<2>(taps, source, result)
                  : filter_pixels_by<0>(taps, source, result);
}

HWY_FLATTEN void unpremultiply_pixels(const AlphaPixels& layout, const float* row, int pixels,
                                      std::uint8_t* target) {
  const int alpha = layout.source_alpha;
  const Sums alphas = by_place([alpha](int) { return from(alpha); });
  const Sums order = by_place([&](int place) { return from(layout.source_of[place]); });
  const auto is_alpha = RebindMask(
      f32, by_place([&](int place) { return layout.source_of[place]; }) == Set(i32, alpha));
  const Sums opaque = by_place([&](int place) { return layout.opaque_bits >> (8 * place) & 0xff; });
  const Pixels floor = Set(f32, layout.floor);
  for_vectors(pixels, [&](std::ptrdiff_t at) HWY_ATTR {
    const Pixels sums = LoadU(f32, row + at);
    const Pixels cover = shuffled(sums, alphas);
    const Pixels values = IfThenElse(is_alpha, cover, shuffled(sums, order) / Max(cover, floor));
    // Highway 1.0 fails to saturate values just past 2^15 when it narrows them to bytes.
    const Sums rounded = Max(ConvertTo(i32, Min(values + Set(f32, 0.5F), Set(f32, 255))), opaque);
    const Sums plain = PromoteTo(i32, LoadU(stored, target + at));
    StoreU(DemoteTo(stored, IfThenElse(RebindMask(i32, cover < floor), plain, rounded)), stored,
           target + at);
  });
}

#endif

CommonBits common_bits(const std::uint8_t* row, int bytes) {
  CommonBits bits;
  int at = 0;
#if HWY_TARGET != HWY_SCALAR
  auto all = Set(u8, 0xff);
  auto any = Zero(u8);
  for (; at + 2 * vector_bytes <= bytes; at += 2 * vector_bytes) {
    const auto first = LoadU(u8, row + at);
    const auto second = LoadU(u8, row + at + vector_bytes);
    all = all & first & second;
    any = Or3(any, first, second);
  }
  HWY_ALIGN std::array<std::uint64_t, vector_bytes / 8> words{};
  Store(BitCast(u64, all), u64, words.data());
  for (const std::uint64_t word : words) bits.all &= word;
  Store(BitCast(u64, any), u64, words.data());
  for (const std::uint64_t word : words) bits.any |= word;
#endif
  const auto take = [&](int length) {
    CommonBits word;
    std::memcpy(&word.all, row + at, length);
    std::memcpy(&word.any, row + at, length);
    bits = {bits.all & word.all, bits.any | word.any};
  };
  for (; at + 8 <= bytes; at += 8) take(8);
  if (at < bytes) take(bytes - at);
  return bits;
}

void add_alpha_pixels_for_target(RowKernels& kernels) {
  kernels.common_bits = common_bits;
#if HWY_TARGET != HWY_SCALAR
  kernels.premultiply_pixels = premultiply_pixels;
  kernels.filter_pixels = filter_pixels;
  kernels.unpremultiply_pixels = unpremultiply_pixels;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_alpha_pixels)
#endif
