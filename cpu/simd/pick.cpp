// Rows whose bytes are source bytes: copies, flips, swizzles and nearest neighbours.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pick.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

struct PickLoop {
  template <int Parts>
  static void run(const PickRow& row) {
    const GatherView gather = row.gather;
    const std::uint8_t* source = row.source;
    const Bytes kept = repeated(row.kept_bits);
    const Bytes opaque = repeated(row.opaque_bits);
    std::uint8_t* target = row.target;
    const int bytes = row.bytes;
    const std::uint8_t* upcoming = row.upcoming;
    const std::uint8_t* next_target = row.next_target;
    for (int x = 0; x < bytes; x += vector_bytes) {
      Gather<Parts> picker(gather, x / vector_bytes);
      picker.prefetch(upcoming);
      prefetch_target(next_target + x);
      store_within(OrAnd(opaque, kept, picker(source)), target + x, bytes - x);
    }
  }
};

void pick(const PickRow& row) { run_with_parts<PickLoop>(row); }

#endif

void add_pick_for_target([[maybe_unused]] RowKernels& kernels) {
#if HWY_TARGET != HWY_SCALAR
  kernels.vector_bytes = vector_bytes;
  kernels.window_bytes = window_bytes;
  kernels.pick = pick;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_pick)
#endif
