// From rows of resampled words to finished bytes, or to floats.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/words.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

// The slot's bytes for one block of pixels.
HWY_INLINE Bytes mix(const WordSlot& slot, std::ptrdiff_t block) {
  Words first = Set(i16, slot.offset);
  Words second = first;
  for (int term = 0; term < slot.terms; ++term) {
    const std::int16_t* words = slot.rows[term].data + block * slot.rows[term].block_step;
    const Words gain = Set(i16, slot.gains[term]);
    first = SaturatedAdd(first, MulFixedPoint15(Load(i16, words), gain));
    second = SaturatedAdd(second, MulFixedPoint15(Load(i16, words + vector_words), gain));
  }
  return narrow(ShiftRightSame(first, slot.shift), ShiftRightSame(second, slot.shift));
}

template <int Slots>
HWY_FLATTEN void mix_slots(const WordSlot* slots, int pixels, std::uint8_t* target) {
  constexpr int block_bytes = Slots * vector_bytes;
  std::array<std::uint8_t, block_bytes> last;
  for (int x = 0; x < pixels; x += vector_bytes, target += block_bytes) {
    const bool whole = x + vector_bytes <= pixels;
    std::uint8_t* to = whole ? target : last.data();
    for (int i = 0; i < block_bytes; i += 64) prefetch_target(target + 2048 + i);
    const auto slot = [&](int i) HWY_ATTR { return mix(slots[i], x / vector_bytes); };
    if constexpr (Slots == 1) StoreU(slot(0), u8, to);
    if constexpr (Slots == 2) StoreInterleaved2(slot(0), slot(1), u8, to);
    if constexpr (Slots == 3) StoreInterleaved3(slot(0), slot(1), slot(2), u8, to);
    if constexpr (Slots == 4) StoreInterleaved4(slot(0), slot(1), slot(2), slot(3), u8, to);
    if (!whole) std::memcpy(target, to, static_cast<unsigned>(pixels - x) * std::size_t{Slots});
  }
}

void mix_words(const WordSlot* slots, int count, int pixels, std::uint8_t* target) {
  constexpr std::array loops = {mix_slots<1>, mix_slots<2>, mix_slots<3>, mix_slots<4>};
  loops[count - 1](slots, pixels, target);
}

void widen_words(WordRow words, float unit, int samples, float* row) {
  const hn::Half<decltype(i16)> half;
  for (int x = 0; x < samples; x += vector_bytes, words.data += words.block_step) {
    for (int i = 0; i < vector_bytes; i += vector_sums) {
      StoreU(ConvertTo(f32, PromoteTo(i32, Load(half, words.data + i))) * Set(f32, unit), f32,
             row + x + i);
    }
  }
}

#endif

void add_words_for_target([[maybe_unused]] RowKernels& kernels) {
#if HWY_TARGET != HWY_SCALAR
  kernels.mix_words = mix_words;
  kernels.widen_words = widen_words;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_words)
#endif
