// Bilinear rows of 8-bit samples.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/two_tap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

using Reads = TwoTapRow::Reads;

// Makes a row's samples, less 128, with 7 fraction bits. Signed samples are what lets the weights
// have all 8 bits.
template <int Parts, Reads Mode>
class Blender {
 public:
  HWY_INLINE explicit Blender(const TwoTapRow& row)
      : gather_(row.gather),
        weights_(row.weights),
        sources_(row.sources),
        cached_(row.cached),
        keep_(row.keep),
        first_weight_(Set(i16, static_cast<std::int16_t>((1 << 14) - row.second_weight))),
        second_weight_(Set(i16, static_cast<std::int16_t>(row.second_weight))) {}

  HWY_INLINE Words operator()(int vector) const {
    if constexpr (Mode == Reads::none) return blend(cached(0, vector), cached(1, vector));
    const Gather<Parts> gather(gather_, vector);
    const Bytes weights = Load(u8, weights_ + vector * vector_bytes);
    const auto across = [&](int which) HWY_ATTR {
      return dot_bytes(weights, gather(sources_[which]) ^ Set(u8, 0x80));
    };
    if constexpr (Mode == Reads::one) return hn::ShiftRight<1>(across(0));
    const Words first = Mode == Reads::both ? across(0) : cached(0, vector);
    const Words second = across(1);
    if (keep_) {
      if constexpr (Mode == Reads::both) Store(first, i16, cached_[0] + vector * vector_words);
      Store(second, i16, cached_[1] + vector * vector_words);
    }
    return blend(first, second);
  }

 private:
  [[nodiscard]] HWY_INLINE Words cached(int which, int vector) const {
    return Load(i16, cached_[which] + vector * vector_words);
  }
  [[nodiscard]] HWY_INLINE Words blend(Words first, Words second) const {
    return MulFixedPoint15(first, first_weight_) + MulFixedPoint15(second, second_weight_);
  }

  GatherView gather_;
  const std::uint8_t* weights_;
  std::array<const std::uint8_t*, 2> sources_;
  std::array<std::int16_t*, 2> cached_;
  bool keep_;
  Words first_weight_;
  Words second_weight_;
};

template <Reads Mode>
struct TwoTapLoop {
  template <int Parts>
  static void run(const TwoTapRow& row) {
    const Blender<Parts, Mode> blender(row);
    const int samples = row.sink.samples;
    if (row.sink.type == SampleType::u8) {
      Prefetcher prefetcher(row.lookahead, (samples + vector_bytes - 1) / vector_bytes);
      const Bytes opaque = repeated(row.sink.opaque_bits);
      const auto rounded = [&](int vector) HWY_ATTR {
        return hn::ShiftRight<7>(blender(vector) + Set(i16, (128 << 7) + 64));
      };
      store_row(row.sink.data, samples, [&](int i) HWY_ATTR {
        prefetcher.step();
        return narrow(rounded(2 * i), rounded(2 * i + 1)) | opaque;
      });
      return;
    }
    const int vectors = (samples + vector_words - 1) / vector_words;
    Prefetcher prefetcher(row.lookahead, vectors);
    auto* to = static_cast<float*>(row.sink.data);
    const hn::Half<decltype(i16)> half;
    for (int i = 0; i < vectors; ++i) {
      prefetcher.step();
      const Words words = blender(i);
      for (const auto part : {LowerHalf(half, words), UpperHalf(half, words)}) {
        const auto values = ConvertTo(f32, PromoteTo(i32, part));
        StoreU(MulAdd(values, Set(f32, 1.0F / 128), Set(f32, 128)), f32, to);
        to += vector_sums;
      }
    }
  }
};

void two_tap(const TwoTapRow& row) {
  switch (row.reads) {
    case Reads::one:
      return run_with_parts<TwoTapLoop<Reads::one>>(row);
    case Reads::both:
      return run_with_parts<TwoTapLoop<Reads::both>>(row);
    case Reads::second:
      return run_with_parts<TwoTapLoop<Reads::second>>(row);
    case Reads::none:
      return TwoTapLoop<Reads::none>::run<1>(row);
  }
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
