// Arithmetic on rows of floats.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/float_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>

#include "cpu/simd/dispatch.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> f32;
constexpr int lanes = hn::MaxLanes(f32);
using Floats = hn::Vec<decltype(f32)>;

// `Count` is that of `sums`, or 0 for any.
template <int Count>
void sum_rows(const FloatSums& shared_sums) {
  const FloatSums sums = shared_sums;  // Stores cannot change a local copy.
  const int count = Count != 0 ? Count : sums.count;
  std::array<float, rows_per_sum> weights{};
  std::copy_n(sums.weights, count, weights.begin());
  for (int x = 0; x < sums.samples; x += lanes) {
    Floats sum = Set(f32, sums.offset);
#pragma GCC unroll 4
    for (int k = 0; k < count; ++k) {
      sum = MulAdd(LoadU(f32, sums.rows[k] + x), Set(f32, weights[k]), sum);
    }
    if (sums.lost != nullptr) {
      // Kahan's summation: thousands of rows must still give a flat 16-bit colour exactly.
      const Floats before = LoadU(f32, sums.result + x);
      const Floats added = sum + LoadU(f32, sums.lost + x);
      sum = before + added;
      StoreU(added - (sum - before), f32, sums.lost + x);
    }
    StoreU(sum, f32, sums.result + x);
  }
}

void sum_any_rows(const FloatSums& sums) {
  constexpr std::array loops = {sum_rows<0>, sum_rows<1>, sum_rows<2>, sum_rows<3>};
  loops[sums.count < std::ssize(loops) ? sums.count : 0](sums);
}

// Long filters are summed in stretches, since a float would drift over thousands of taps.
float long_dot(const float* samples, const float* weights, int count) {
  constexpr int stretch = 32 * lanes;
  double total = 0;
  int k = 0;
  while (k + lanes <= count) {
    Floats sum = Zero(f32);
    for (const int end = std::min(k + stretch, count); k + lanes <= end; k += lanes) {
      sum = MulAdd(LoadU(f32, samples + k), LoadU(f32, weights + k), sum);
    }
    total += GetLane(SumOfLanes(f32, sum));
  }
  for (; k < count; ++k) total += samples[k] * weights[k];
  return static_cast<float>(total);
}

#if HWY_TARGET != HWY_SCALAR
// Four output samples at a time, four taps of each in a vector. `Count` is that of `taps`, or 0.
template <int Count>
void filter_short(const FloatTaps& shared_taps, const float* source, float* result) {
  const FloatTaps taps = shared_taps;
  const hn::Full128<float> four;
  const int count = Count != 0 ? Count : taps.count;
  const auto products = [&](int j) HWY_ATTR {
    const float* samples = source + taps.first[j];
    const float* weights = taps.weights + j * count;
    auto sum = LoadU(four, samples) * Load(four, weights);
    for (int k = 4; k < count; k += 4) {
      sum = MulAdd(LoadU(four, samples + k), Load(four, weights + k), sum);
    }
    return sum;
  };
  const auto add_pairs = [&](auto low, auto high) HWY_ATTR {
    return ConcatEven(four, high, low) + ConcatOdd(four, high, low);
  };
  for (int j = 0; j < taps.samples; j += 4) {
    StoreU(add_pairs(add_pairs(products(j), products(j + 1)),
                     add_pairs(products(j + 2), products(j + 3))),
           four, result + j);
  }
}
#endif

void filter_row(const FloatTaps& taps, const float* source, float* result) {
#if HWY_TARGET != HWY_SCALAR
  if (taps.count == 4) return filter_short<4>(taps, source, result);
  if (taps.count == 8) return filter_short<8>(taps, source, result);
  if (taps.count <= 96) return filter_short<0>(taps, source, result);
#endif
  const float* weights = taps.weights;
  for (int j = 0; j < taps.samples; ++j, weights += taps.count) {
    result[j] = long_dot(source + taps.first[j], weights, taps.count);
  }
}

void multiply(float* row, const float* factors, int samples) {
  for (int x = 0; x < samples; x += lanes) {
    StoreU(LoadU(f32, row + x) * LoadU(f32, factors + x), f32, row + x);
  }
}

bool any_below(const float* row, float floor, int samples) {
  Floats least = Set(f32, floor);
  int x = 0;
  for (; x + lanes <= samples; x += lanes) least = Min(least, LoadU(f32, row + x));
  return GetLane(MinOfLanes(f32, least)) < floor ||
         std::any_of(row + x, row + samples, [floor](float value) { return value < floor; });
}

void divide(float* row, const float* divisors, float floor, const float* otherwise, int samples) {
  const Floats least = Set(f32, floor);
  for (int x = 0; x < samples; x += lanes) {
    const Floats divisor = LoadU(f32, divisors + x);
    const Floats quotient = LoadU(f32, row + x) / Max(divisor, least);
    StoreU(IfThenElse(divisor < least, LoadU(f32, otherwise + x), quotient), f32, row + x);
  }
}

void add_float_rows_for_target(RowKernels& kernels) {
  kernels.sum_rows = sum_any_rows;
  kernels.filter_row = filter_row;
  kernels.multiply = multiply;
  kernels.any_below = any_below;
  kernels.divide = divide;
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_float_rows)
#endif
