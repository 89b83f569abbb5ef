// Filters of any length on samples of up to 12 bits: down the columns, then across.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/many_tap.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

template <bool Wide>
HWY_INLINE Words load_samples(const std::uint8_t* row, int x, int shift) {
  if constexpr (Wide) {
    return BitCast(i16, ShiftRightSame(BitCast(u16, LoadU(u8, row + 2 * x)), shift));
  } else {
    return PromoteTo(i16, LoadU(hn::Half<decltype(u8)>(), row + x));
  }
}

// `Pairs` is that of `sums`, or 0 for any.
template <bool Wide, int Pairs>
void sum_columns(const ColumnSums& sums) {
  const int pairs = Pairs != 0 ? Pairs : sums.pairs;
  const auto rows = sums.rows;
  const int sample_shift = sums.sample_shift;
  const int result_shift = sums.result_shift;
  const bool first = Pairs != 0 || sums.first;
  const bool last = Pairs != 0 || sums.last;
  const int last_x = sums.samples - vector_words;
  std::array<std::int32_t, rows_per_sum / 2> weights{};
  std::memcpy(weights.data(), sums.weights, pairs * sizeof weights[0]);
  const Sums half = Set(i32, 1 << (result_shift - 1));
  std::int32_t* carry = sums.carry;
  std::int16_t* result = sums.result;
  for (int next = 0; next < last_x + vector_words; next += vector_words, carry += vector_words) {
    const int x = std::min(next, last_x);  // The last vector overlaps, to stay inside the row.
    Sums lower = first ? half : Load(i32, carry);
    Sums upper = first ? half : Load(i32, carry + vector_sums);
    for (int pair = 0; pair < pairs; ++pair) {
      const Words a = load_samples<Wide>(rows[2 * pair], x, sample_shift);
      const Words b = load_samples<Wide>(rows[2 * pair + 1], x, sample_shift);
      const Words weight = BitCast(i16, Set(i32, weights[pair]));
      lower = add_dot_words(lower, InterleaveLower(i16, a, b), weight);
      upper = add_dot_words(upper, InterleaveUpper(i16, a, b), weight);
    }
    if (last) {
      StoreU(
          narrow_blocks(ShiftRightSame(lower, result_shift), ShiftRightSame(upper, result_shift)),
          i16, result + x);
    } else {
      Store(lower, i32, carry);
      Store(upper, i32, carry + vector_sums);
    }
  }
}

template <bool Wide>
void sum_columns(const ColumnSums& sums) {
  constexpr std::array loops = {sum_columns<Wide, 0>, sum_columns<Wide, 1>, sum_columns<Wide, 2>,
                                sum_columns<Wide, 3>, sum_columns<Wide, 4>, sum_columns<Wide, 5>,
                                sum_columns<Wide, 6>, sum_columns<Wide, 7>, sum_columns<Wide, 8>};
  loops[sums.first && sums.last ? sums.pairs : 0](sums);
}

void sum_any_columns(const ColumnSums& sums) {
  sums.wide ? sum_columns<true>(sums) : sum_columns<false>(sums);
}

// Four vectors of sums at once, so that no addition waits for the one before.
struct FourSums {
  Sums a;
  Sums b;
  Sums c;
  Sums d;
};

struct ManyTapLoop {
  template <int Parts>
  HWY_INLINE static FourSums filter(const ManyTapRow& row, int group, Sums start) {
    const Gather<Parts> a(row.gather, 4 * group);
    const Gather<Parts> b(row.gather, 4 * group + 1);
    const Gather<Parts> c(row.gather, 4 * group + 2);
    const Gather<Parts> d(row.gather, 4 * group + 3);
    const auto* source = reinterpret_cast<const std::uint8_t*>(row.source);
    const std::int16_t* weights =
        row.weights + std::ptrdiff_t{4} * group * row.pairs * vector_words;
    FourSums sums{start, start, start, start};
    for (int pair = 0; pair < row.pairs; ++pair) {
      const auto add = [&](Sums& sum, const Gather<Parts>& gather) HWY_ATTR {
        sum = add_dot_words(sum, BitCast(i16, gather(source)), Load(i16, weights));
        weights += vector_words;
      };
      add(sums.a, a);
      add(sums.b, b);
      add(sums.c, c);
      add(sums.d, d);
      source += row.pair_bytes;
    }
    return sums;
  }

  template <int Parts>
  static void run(const ManyTapRow& shared_row) {
    const ManyTapRow row = shared_row;  // Stores cannot change a local copy.
    const RowSink& sink = row.sink;
    const int groups = (sink.samples + vector_bytes - 1) / vector_bytes;
    Prefetcher prefetcher(row.lookahead, groups);
    if (sink.type == SampleType::f32) {
      const auto unit = Set(f32, 1.0F / static_cast<float>(1 << row.result_shift));
      auto* to = static_cast<float*>(sink.data);
      for (int group = 0; group < groups; ++group) {
        prefetcher.step();
        const FourSums sums = filter<Parts>(row, group, Zero(i32));
        for (const Sums sum : {sums.a, sums.b, sums.c, sums.d}) {
          StoreU(ConvertTo(f32, sum) * unit, f32, to);
          to += vector_sums;
        }
      }
      return;
    }
    const Sums half = Set(i32, 1 << (row.result_shift - 1));
    const auto rounded = [&](Sums first, Sums second) HWY_ATTR {
      return narrow(ShiftRightSame(first, row.result_shift),
                    ShiftRightSame(second, row.result_shift));
    };
    if (sink.type == SampleType::u8) {
      const Bytes opaque = repeated(sink.opaque_bits);
      store_row(sink.data, sink.samples, [&](int group) HWY_ATTR {
        prefetcher.step();
        const FourSums sums = filter<Parts>(row, group, half);
        return narrow(rounded(sums.a, sums.b), rounded(sums.c, sums.d)) | opaque;
      });
      return;
    }
    const Words highest = Set(i16, static_cast<std::int16_t>((1 << sink.depth) - 1));
    const auto stored = [&](Words words) HWY_ATTR {
      return BitCast(u8, ShiftLeftSame(Clamp(words, Zero(i16), highest), sink.shift));
    };
    Bytes second_half = Zero(u8);
    store_row(sink.data, 2 * sink.samples, [&](int i) HWY_ATTR {
      if (i % 2 != 0) return second_half;
      prefetcher.step();
      const FourSums sums = filter<Parts>(row, i / 2, half);
      second_half = stored(rounded(sums.c, sums.d));
      return stored(rounded(sums.a, sums.b));
    });
  }
};

void many_tap(const ManyTapRow& row) { run_with_parts<ManyTapLoop>(row); }

#endif

void add_many_tap_for_target([[maybe_unused]] RowKernels& kernels) {
#if HWY_TARGET != HWY_SCALAR
  kernels.sum_columns = sum_any_columns;
  kernels.many_tap = many_tap;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_many_tap)
#endif
