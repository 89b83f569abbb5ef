// What the fixed-point kernels share: gathering, and the instructions that Highway 1.0 lacks.
#if defined(ZESCALE_CPU_SIMD_FIXED_POINT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ZESCALE_CPU_SIMD_FIXED_POINT_INL
#undef ZESCALE_CPU_SIMD_FIXED_POINT_INL
#else
#define ZESCALE_CPU_SIMD_FIXED_POINT_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "cpu/row_kernels.hpp"

#undef ZESCALE_X86
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define ZESCALE_X86(instruction) _mm512_##instruction
#elif HWY_TARGET == HWY_AVX2
#define ZESCALE_X86(instruction) _mm256_##instruction
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
#define ZESCALE_X86(instruction) _mm_##instruction
#endif

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::uint8_t> u8;
inline constexpr hn::ScalableTag<std::int16_t> i16;
inline constexpr hn::ScalableTag<std::uint16_t> u16;
inline constexpr hn::ScalableTag<std::int32_t> i32;
inline constexpr hn::ScalableTag<std::uint32_t> u32;
inline constexpr hn::ScalableTag<std::uint64_t> u64;
inline constexpr hn::ScalableTag<float> f32;
using Bytes = hn::Vec<decltype(u8)>;
using Words = hn::Vec<decltype(i16)>;
using Sums = hn::Vec<decltype(i32)>;

inline constexpr int vector_bytes = hn::MaxLanes(u8);
inline constexpr int vector_words = vector_bytes / 2;
inline constexpr int vector_sums = vector_bytes / 4;
// Only VBMI shuffles bytes across a whole vector.
inline constexpr bool whole_shuffle = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3_DL;
inline constexpr int window_bytes = whole_shuffle ? vector_bytes : 16;
inline constexpr int vector_blocks = vector_bytes / window_bytes;

HWY_INLINE Bytes repeated(std::uint32_t bits) { return BitCast(u8, Set(u32, bits)); }

// Each word is the sum of two unsigned weights times two signed samples.
HWY_INLINE Words dot_bytes(Bytes weights, Bytes samples) {
#ifdef ZESCALE_X86
  return Words{ZESCALE_X86(maddubs_epi16)(weights.raw, samples.raw)};
#else
  const auto w = BitCast(u16, weights);
  const auto s = BitCast(i16, samples);
  return BitCast(i16, w & Set(u16, 0xff)) * hn::ShiftRight<8>(hn::ShiftLeft<8>(s)) +
         BitCast(i16, hn::ShiftRight<8>(w)) * hn::ShiftRight<8>(s);
#endif
}

// Adds two products of words to each sum.
HWY_INLINE Sums add_dot_words(Sums sums, Words a, Words b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  // The target has this instruction, but Highway 1.0 does not tell the compiler.
  asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "vm"(b.raw));
  return sums;
#elif defined(ZESCALE_X86)
  return sums + Sums{ZESCALE_X86(madd_epi16)(a.raw, b.raw)};
#else
  const Sums x = BitCast(i32, a);
  const Sums y = BitCast(i32, b);
  return sums +
         hn::ShiftRight<16>(hn::ShiftLeft<16>(x)) * hn::ShiftRight<16>(hn::ShiftLeft<16>(y)) +
         hn::ShiftRight<16>(x) * hn::ShiftRight<16>(y);
#endif
}

#ifdef ZESCALE_X86
// x86 packs each 128 bits of its two sources side by side; this restores their order.
template <typename Vector>
HWY_INLINE Vector unshuffled(Vector packed) {
#if HWY_TARGET <= HWY_AVX3
  return Vector{_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Vector{_mm256_permute4x64_epi64(packed.raw, 0xd8)};
#else
  return packed;
#endif
}
#endif

// These saturate. The first undoes InterleaveLower and InterleaveUpper; the others keep the order.
HWY_INLINE Words narrow_blocks(Sums lower, Sums upper) {
#ifdef ZESCALE_X86
  return Words{ZESCALE_X86(packs_epi32)(lower.raw, upper.raw)};
#else
  const hn::Half<decltype(i16)> half;
  return Combine(i16, DemoteTo(half, upper), DemoteTo(half, lower));
#endif
}

HWY_INLINE Words narrow(Sums first, Sums second) {
#ifdef ZESCALE_X86
  return unshuffled(narrow_blocks(first, second));
#else
  return narrow_blocks(first, second);
#endif
}

HWY_INLINE Bytes narrow(Words first, Words second) {
#ifdef ZESCALE_X86
  return unshuffled(Bytes{ZESCALE_X86(packus_epi16)(first.raw, second.raw)});
#else
  const hn::Half<decltype(u8)> half;
  return Combine(u8, DemoteTo(half, second), DemoteTo(half, first));
#endif
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_windows(Tag tag, const std::uint8_t* row, const std::int32_t* at) {
  if constexpr (hn::MaxLanes(Tag()) == window_bytes) {
    return LoadU(tag, row + *at);
  } else {
    const hn::Half<Tag> half;
    constexpr int half_blocks = hn::MaxLanes(Tag()) / window_bytes / 2;
    return Combine(tag, load_windows(half, row, at + half_blocks), load_windows(half, row, at));
  }
}

HWY_INLINE Bytes shuffle_windows(const std::uint8_t* row, const std::int32_t* at, Bytes shuffle) {
  const Bytes windows = load_windows(u8, row, at);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  return Bytes{_mm512_permutexvar_epi8(shuffle.raw, windows.raw)};
#else
  return TableLookupBytes(windows, shuffle);
#endif
}

// One vector's entry of a GatherView. `Parts` is the view's, or 0 for any.
template <int Parts>
class Gather {
 public:
  HWY_INLINE Gather(const GatherView& view, int vector)
      : parts_(Parts != 0 ? Parts : view.parts),
        windows_(view.windows + vector * parts_ * vector_blocks),
        shuffle_(Load(u8, view.shuffles + vector * vector_bytes)) {}

  HWY_INLINE Bytes operator()(const std::uint8_t* row) const {
    const int part_bytes = window_bytes >> __builtin_ctz(parts_);
    const hn::RebindToSigned<decltype(u8)> i8;
    const auto place = Iota(i8, 0) & Set(i8, window_bytes - 1);
    Bytes result = shuffle_windows(row, windows_, shuffle_);
    for (int part = 1; part < parts_; ++part) {
      const Bytes next = shuffle_windows(row, windows_ + part * vector_blocks, shuffle_);
      if constexpr (Parts == 2 && !whole_shuffle) {
        result = BitCast(u8, OddEven(BitCast(u64, next), BitCast(u64, result)));
      } else {
        const auto later = place > Set(i8, static_cast<std::int8_t>(part * part_bytes - 1));
        result = IfThenElse(RebindMask(u8, later), next, result);
      }
    }
    return result;
  }

 private:
  int parts_;
  const std::int32_t* windows_;
  Bytes shuffle_;
};

// Calls Loop::run<Parts>(row), with the usual numbers of parts known to the compiler.
template <typename Loop, typename Row>
HWY_INLINE void run_with_parts(const Row& row) {
  switch (row.gather.parts) {
    case 1:
      return Loop::template run<1>(row);
    case 2:
      return Loop::template run<2>(row);
    default:
      return Loop::template run<0>(row);
  }
}

// Stores `make(0)`, `make(1)`... as a frame's row of exactly `bytes` bytes.
template <typename Make>
HWY_INLINE void store_row(void* target, int bytes, Make make) {
  auto* to = static_cast<std::uint8_t*>(target);
  const int whole = bytes / vector_bytes;
  for (int i = 0; i < whole; ++i, to += vector_bytes) StoreU(make(i), u8, to);
  if (const int rest = bytes % vector_bytes; rest != 0) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    BlendedStore(make(whole), FirstN(u8, rest), u8, to);
#else
    HWY_ALIGN std::array<std::uint8_t, vector_bytes> last;
    Store(make(whole), u8, last.data());
    std::memcpy(to, last.data(), rest);
#endif
  }
}

// Spreads a Lookahead over the steps of a loop.
class Prefetcher {
 public:
  HWY_INLINE Prefetcher(const Lookahead& lookahead, int steps)
      : lookahead_(lookahead), bytes_per_step_((lookahead.bytes + steps - 1) / steps) {}

  HWY_INLINE void step() {
    constexpr int cache_line = 64;
    for (due_ += bytes_per_step_; done_ < due_; done_ += cache_line) {
      for (int i = 0; i < lookahead_.count; ++i) {
        __builtin_prefetch(lookahead_.rows[i] + done_, 0, 2);
      }
    }
  }

 private:
  const Lookahead& lookahead_;
  int bytes_per_step_;
  int due_ = 0;
  int done_ = 0;
};

}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // HWY_TARGET != HWY_SCALAR

#endif
