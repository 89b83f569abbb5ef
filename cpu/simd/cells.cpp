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
constexpr int block_bytes = CellFilter::block_bytes;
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

// Takes output samples, four at a time. `Pairs` is that of the filter, or 0 for any.
template <bool Shared, int Pairs>
class Sampler {
 public:
  HWY_INLINE explicit Sampler(const CellFilter& filter)
      : cells_(filter.cells),
        firsts_(filter.firsts),
        weights_(filter.weights),
        pairs_(Pairs != 0 ? Pairs : filter.pairs),
        pair_step_(filter.pair_step),
        start_(Set(by_row, filter.start)),
        shift_(Set(by_row, filter.result_shift)) {}

  // Two vectors of words: the first two samples and the last two, each sample by row.
  HWY_INLINE auto next() {
    Quad sums{start_, start_, start_, start_};
    const std::array<std::ptrdiff_t, 4> firsts{firsts_[0], firsts_[1], firsts_[2], firsts_[3]};
    firsts_ += 4;
    const std::int16_t* cells = cells_;
    for (int pair = 0; pair < pairs_; ++pair, cells += pair_step_, weights_ += Shared ? 1 : 4) {
      for (int i = 0; i < 4; ++i) {
        sums[i] = add_dot_words(sums[i], Set(by_row, weights_[Shared ? 0 : i]),
                                BitCast(by_row, Load(as_words, cells + firsts[i])));
      }
    }
    return std::array{narrow_blocks(as_words, shifted(sums[0]), shifted(sums[1])),
                      narrow_blocks(as_words, shifted(sums[2]), shifted(sums[3]))};
  }

 private:
  [[nodiscard]] HWY_INLINE Cell shifted(Cell sums) const {
#if ZESCALE_X86 && HWY_TARGET <= HWY_AVX2
    return Cell{_mm256_srav_epi32(sums.raw, shift_.raw)};
#else
    return ShiftRightSame(sums, GetLane(shift_));
#endif
  }

  const std::int16_t* cells_;
  const std::int32_t* firsts_;
  const std::int32_t* weights_;
  int pairs_;
  std::ptrdiff_t pair_step_;
  Cell start_;
  Cell shift_;
};

// The next 16 bytes of each row: in each vector, four bytes by row.
template <typename AnySampler>
HWY_INLINE Quad next_block(AnySampler& sampler, const RowSink& sink) {
  alignas(block_bytes) static constexpr std::array<std::uint8_t, block_bytes> bytes_by_row{
      0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  alignas(block_bytes) static constexpr std::array<std::uint8_t, block_bytes> words_by_row{
      0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
  Quad quad{};
#pragma GCC unroll 1
  for (int i = 0; i < 4;) {
    auto pair = sampler.next();
    if (sink.kind == RowSink::Kind::bytes) {
      const auto bytes = TableLookupBytes(narrow_blocks(as_bytes, pair[0], pair[1]),
                                          LoadDup128(as_bytes, bytes_by_row.data()));
      quad[i++] = BitCast(by_row, bytes) | Set(by_row, static_cast<std::int32_t>(sink.opaque_bits));
      continue;
    }
    for (auto words : pair) {
      if (sink.kind == RowSink::Kind::shorts) {
        const auto highest = Set(as_words, static_cast<std::int16_t>((1 << sink.depth) - 1));
        words = ShiftLeftSame(Clamp(words, Zero(as_words), highest), sink.shift);
      }
      quad[i++] = BitCast(by_row, TableLookupBytes(BitCast(as_bytes, words),
                                                   LoadDup128(as_bytes, words_by_row.data())));
    }
  }
  return quad;
}

template <bool Shared, int Pairs>
HWY_FLATTEN void filter_rows(const CellFilter& filter, Prefetcher& prefetcher) {
  constexpr int target_ahead = 256;
  Sampler<Shared, Pairs> sampler(filter);
  RowSink sink = filter.sink;
  Strip target = filter.target;
  const int bytes = sink.kind == RowSink::Kind::bytes ? sink.samples : 2 * sink.samples;
  std::array<std::array<std::uint8_t, block_bytes>, rows_across> ragged;
  for (int x = 0; x < bytes; x += block_bytes) {
    prefetcher.step();
    const Quad rows = transposed(next_block(sampler, sink));
    const bool whole = x + block_bytes <= bytes && target.rows == rows_across;
    std::uint8_t* to = whole ? target.data + x : ragged[0].data();
    const std::ptrdiff_t stride = whole ? target.stride : block_bytes;
    // A cache line takes four rounds, so each asks for a quarter of the rows.
    for (int y = x / block_bytes & 3, i = 0; i < rows_across; i += 4) {
      prefetch_target(to + (y + i) * stride + target_ahead);
    }
    for (int y = 0; y < 4; ++y) store_blocks(BitCast(as_bytes, rows[y]), to + y * stride, stride);
    for (int y = 0; !whole && y < target.rows; ++y) {
      std::memcpy(target.row(y) + x, ragged[y].data(), std::min(bytes - x, block_bytes));
    }
  }
}

template <bool Shared, int... Pairs>
constexpr auto filter_loops(std::integer_sequence<int, Pairs...> /*counts*/) {
  return std::array{filter_rows<Shared, Pairs>...};
}

void filter_cells(const CellFilter& filter, Prefetcher& prefetcher) {
  constexpr int most_unrolled = 6;
  constexpr auto counts = std::make_integer_sequence<int, most_unrolled + 1>();
  static constexpr std::array loops{filter_loops<false>(counts), filter_loops<true>(counts)};
  loops[filter.shared_weights ? 1 : 0][filter.pairs <= most_unrolled ? filter.pairs : 0](
      filter, prefetcher);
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
