// Filters of any length across a strip. With a row in each lane, a weight is one broadcast, and
// nothing needs gathering.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/cells.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <utility>

#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

constexpr hn::CappedTag<std::int32_t, strip_rows> by_row;
constexpr hn::Repartition<std::int16_t, decltype(by_row)> as_words;
constexpr hn::Repartition<std::uint8_t, decltype(by_row)> as_bytes;
constexpr hn::Repartition<std::int64_t, decltype(by_row)> as_longs;
constexpr hn::Full128<std::uint8_t> block;
constexpr int rows_across = hn::MaxLanes(by_row);
constexpr int block_bytes = 16;
using Cell = hn::Vec<decltype(by_row)>;
using Quad = std::array<Cell, 4>;

// In each 128 bits, lane j of vector i trades places with lane i of vector j.
HWY_INLINE Quad transposed(const Quad& quad) {
  const auto a = BitCast(as_longs, InterleaveLower(by_row, quad[0], quad[1]));
  const auto b = BitCast(as_longs, InterleaveUpper(by_row, quad[0], quad[1]));
  const auto c = BitCast(as_longs, InterleaveLower(by_row, quad[2], quad[3]));
  const auto d = BitCast(as_longs, InterleaveUpper(by_row, quad[2], quad[3]));
  return {BitCast(by_row, InterleaveLower(as_longs, a, c)),
          BitCast(by_row, InterleaveUpper(as_longs, a, c)),
          BitCast(by_row, InterleaveLower(as_longs, b, d)),
          BitCast(by_row, InterleaveUpper(as_longs, b, d))};
}

// A vector's second 128 bits, if it has them, are those of the row four further down.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const std::int16_t* row, std::ptrdiff_t stride) {
  const auto lower = LoadU(block, reinterpret_cast<const std::uint8_t*>(row));
  if constexpr (hn::MaxLanes(Tag()) == block_bytes) {
    return lower;
  } else {
    return Combine(tag, LoadU(block, reinterpret_cast<const std::uint8_t*>(row + 4 * stride)),
                   lower);
  }
}

template <typename Vector>
HWY_INLINE void store_blocks(Vector bytes, std::uint8_t* row, std::ptrdiff_t stride) {
  if constexpr (sizeof(Vector) == block_bytes) {
    StoreU(bytes, block, row);
  } else {
    StoreU(LowerHalf(block, bytes), block, row);
    StoreU(UpperHalf(block, bytes), block, row + 4 * stride);
  }
}

HWY_FLATTEN void pair_up(const Pairing& pairing) {
  const auto shuffle = LoadDup128(as_bytes, pairing.shuffle.data());
  const std::ptrdiff_t stride = pairing.stride;
  const int group_samples = pairing.group_samples;
  const std::int16_t* rows = pairing.rows;
  std::int16_t* cells = pairing.cells;
  for (int left = pairing.groups; left > 0; --left, rows += group_samples) {
    Quad quad{};
    for (int y = 0; y < 4; ++y) {
      quad[y] = BitCast(
          by_row, TableLookupBytes(load_blocks(as_bytes, rows + y * stride, stride), shuffle));
    }
    for (const Cell cell : transposed(quad)) {
      Store(BitCast(as_words, cell), as_words, std::exchange(cells, cells + 2 * rows_across));
    }
  }
}

using CellWords = hn::Vec<decltype(as_words)>;
using Shuffle = hn::Vec<decltype(as_bytes)>;

// Where sample i is in bytes `4 * order[i]` on, by row, this leaves each row's four together.
HWY_INLINE Shuffle bytes_by_row(std::array<std::uint8_t, 4> order) {
  alignas(block_bytes) std::array<std::uint8_t, block_bytes> places{};
  for (int i = 0; i < block_bytes; ++i)
    places[i] = static_cast<std::uint8_t>(4 * order[i % 4] + i / 4);
  return LoadDup128(as_bytes, places.data());
}

// The same for two samples of words.
HWY_INLINE Shuffle words_by_row() {
  alignas(block_bytes) static constexpr std::array<std::uint8_t, block_bytes> places{
      0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
  return LoadDup128(as_bytes, places.data());
}

// Makes output samples in order. `Pairs` is that of the filter, or 0 for any.
template <bool ByPixel, int Pairs>
class Sampler {
 public:
  HWY_INLINE explicit Sampler(const CellFilter& filter)
      : cells_(filter.cells),
        firsts_(filter.firsts),
        weights_(filter.weights),
        pairs_(filter.pairs),
        pair_step_(filter.pair_step),
        sink_(filter.sink),
        start_(Set(by_row, filter.start)),
        shift_(Set(by_row, filter.result_shift)),
        opaque_(Set(by_row, static_cast<std::int32_t>(filter.sink.opaque_bits))),
        bytes_by_row_(bytes_by_row(ByPixel ? filter.cell_of_byte
                                           : std::array<std::uint8_t, 4>{0, 1, 2, 3})) {}

  // The next 16 bytes of each row: in each vector, four bytes by row.
  HWY_INLINE Quad next_block() {
    if constexpr (ByPixel) {
      return {to_bytes(next()), to_bytes(next()), to_bytes(next()), to_bytes(next())};
    }
    Quad quad{};
#pragma GCC unroll 1
    for (int i = 0; i < 4;) {
      const FourSamples samples = next();
      if (sink_.kind == RowSink::Kind::bytes) {
        quad[i++] = to_bytes(samples);
      } else {
        for (const CellWords two : samples) quad[i++] = to_words(two);
      }
    }
    return quad;
  }

 private:
  using FourSamples = std::array<CellWords, 2>;  // Two in each, each by row.

  HWY_INLINE FourSamples next() {
    constexpr int entries = ByPixel ? 1 : 4;
    constexpr std::ptrdiff_t cell_words = std::ptrdiff_t{2} * rows_across;
    std::array<std::ptrdiff_t, 4> firsts{};
    for (int i = 0; i < 4; ++i) firsts[i] = ByPixel ? i * cell_words : firsts_[i];
    const std::int16_t* cells = cells_ + (ByPixel ? firsts_[0] : 0);
    firsts_ += entries;
    Quad sums{start_, start_, start_, start_};
    for (int pair = 0; pair < (Pairs != 0 ? Pairs : pairs_); ++pair, weights_ += entries) {
      for (int i = 0; i < 4; ++i) {
        sums[i] = add_dot_words(sums[i], Set(by_row, weights_[i % entries]),
                                BitCast(by_row, Load(as_words, cells + firsts[i])));
      }
      cells += ByPixel ? 4 * cell_words : pair_step_;
    }
    return {narrow_blocks(as_words, shifted(sums[0]), shifted(sums[1])),
            narrow_blocks(as_words, shifted(sums[2]), shifted(sums[3]))};
  }

  [[nodiscard]] HWY_INLINE Cell shifted(Cell sums) const {
#if ZESCALE_X86 && HWY_TARGET <= HWY_AVX2
    return Cell{_mm256_srav_epi32(sums.raw, shift_.raw)};  // Quicker than one count for all.
#else
    return ShiftRightSame(sums, GetLane(shift_));
#endif
  }

  [[nodiscard]] HWY_INLINE Cell to_bytes(const FourSamples& samples) const {
    const auto bytes = narrow_blocks(as_bytes, samples[0], samples[1]);
    return BitCast(by_row, TableLookupBytes(bytes, bytes_by_row_)) | opaque_;
  }

  [[nodiscard]] HWY_INLINE Cell to_words(CellWords samples) const {
    if (sink_.kind == RowSink::Kind::shorts) {
      const CellWords highest = Set(as_words, static_cast<std::int16_t>((1 << sink_.depth) - 1));
      samples = ShiftLeftSame(Clamp(samples, Zero(as_words), highest), sink_.shift);
    }
    return BitCast(by_row, TableLookupBytes(BitCast(as_bytes, samples), words_by_row()));
  }

  const std::int16_t* cells_;
  const std::int32_t* firsts_;
  const std::int32_t* weights_;
  int pairs_;
  std::ptrdiff_t pair_step_;
  RowSink sink_;
  Cell start_;
  Cell shift_;
  Cell opaque_;
  Shuffle bytes_by_row_;
};

template <bool ByPixel, int Pairs>
HWY_FLATTEN void filter_rows(const CellFilter& filter, Prefetcher& prefetcher) {
  constexpr int target_ahead = 256;
  Sampler<ByPixel, Pairs> sampler(filter);
  Strip target = filter.target;
  const int bytes = filter.sink.bytes();
  const int whole_bytes = target.rows == rows_across ? bytes / block_bytes * block_bytes : 0;
  std::array<std::array<std::uint8_t, block_bytes>, rows_across> ragged;
  for (int x = 0; x < bytes; x += block_bytes) {
    if (x % cache_line == 0) {
      prefetcher.step();
      for (int y = 0; y < rows_across; ++y) prefetch_target(target.row(y) + x + target_ahead);
    }
    Quad rows = transposed(sampler.next_block());
    const auto store = [&rows](std::uint8_t* to, std::ptrdiff_t stride) HWY_ATTR {
      for (int y = 0; y < 4; ++y) store_blocks(BitCast(as_bytes, rows[y]), to + y * stride, stride);
    };
    if (HWY_LIKELY(x < whole_bytes)) {
      store(target.data + x, target.stride);
      continue;
    }
    store(ragged[0].data(), block_bytes);
    for (int y = 0; y < target.rows; ++y) {
      std::memcpy(target.row(y) + x, ragged[y].data(), std::min(bytes - x, block_bytes));
    }
  }
}

template <bool ByPixel, int... Pairs>
constexpr auto filter_loops(std::integer_sequence<int, Pairs...> /*counts*/) {
  return std::array{filter_rows<ByPixel, Pairs>...};
}

void filter_cells(const CellFilter& filter, Prefetcher& prefetcher) {
  constexpr int most_unrolled = 6;
  constexpr auto counts = std::make_integer_sequence<int, most_unrolled + 1>();
  static constexpr std::array loops{filter_loops<false>(counts), filter_loops<true>(counts)};
  loops[filter.by_pixel ? 1 : 0][filter.pairs <= most_unrolled ? filter.pairs : 0](filter,
                                                                                   prefetcher);
}

#endif

void add_cells_for_target([[maybe_unused]] RowKernels& kernels) {
#if HWY_TARGET != HWY_SCALAR
  kernels.rows_across = rows_across;
  kernels.pair_up = pair_up;
  kernels.filter_cells = filter_cells;
#endif
}

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_cells)
#endif
