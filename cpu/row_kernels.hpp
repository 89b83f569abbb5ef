// The inner loops, each over one row, compiled for every instruction set in cpu/simd/.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/format.hpp"
#include "core/transfer.hpp"

namespace zescale::cpu {

// Kernels may read and write this far past the end of a scratch row, but never of a frame's.
inline constexpr int row_slack = 64;
// The most rows that one call of a vertical kernel sums.
inline constexpr int rows_per_sum = 16;

// A vector is gathered from a row in `parts` steps. Each step loads one window for each of the
// vector's blocks, shuffles it, and keeps the next 1 / parts of each block.
struct GatherView {
  const std::int32_t* windows = nullptr;   // Byte offsets: by vector, then part, then block.
  const std::uint8_t* shuffles = nullptr;  // By vector: each byte's place in its window.
  int parts = 1;
};

// Where a fixed-point kernel puts a row.
struct RowSink {
  void* data = nullptr;
  int samples = 0;
  SampleType type = SampleType::u8;  // f32 is scratch, and is neither rounded nor clipped.
  int depth = 8;
  int shift = 0;
  std::uint32_t opaque_bits = 0;  // Set in every four bytes.
};

// Rows to bring into the cache while a kernel works, since the next call will read them.
struct Lookahead {
  std::array<const std::uint8_t*, 4> rows{};
  int count = 0;
  int bytes = 0;
};

// Output bytes are source bytes.
struct PickRow {
  GatherView gather;
  const std::uint8_t* source;
  std::uint8_t* target;
  int bytes;
  std::uint32_t kept_bits;
  std::uint32_t opaque_bits;
};

// Two taps across with 8-bit weights, then two down.
struct TwoTapRow {
  enum class Reads {
    one,     // sources[0] alone
    both,    // both sources
    second,  // cached[0] and sources[1]
    none,    // both cached rows
  };

  GatherView gather;
  const std::uint8_t* weights;  // Pairs that sum to 256.
  Reads reads;
  std::array<const std::uint8_t*, 2> sources;
  // Rows filtered across. With `keep`, a source that is read is left in its place here.
  std::array<std::int16_t*, 2> cached;
  bool keep;
  int second_weight;  // Of 2^14.
  Lookahead lookahead;
  RowSink sink;
};

// Bits of the values between the two passes of a many-tap filter, leaving room to overshoot.
inline constexpr int middle_bits = 14;

// A weighted sum of source rows, in one or more calls.
struct ColumnSums {
  std::array<const std::uint8_t*, rows_per_sum> rows;
  const std::int16_t* weights;
  int pairs;
  int samples;  // At least one vector of bytes.
  bool wide;    // Samples of 16 bits, shifted down by `sample_shift`.
  int sample_shift;
  int result_shift;
  std::int32_t* carry;  // Between calls.
  bool first;
  bool last;
  std::int16_t* result;
};

// Any number of taps across a row of ColumnSums, two at a time.
struct ManyTapRow {
  GatherView gather;
  const std::int16_t* weights;  // By vector, then pair.
  int pairs;
  int pair_bytes;  // From one pair of taps to the next.
  int result_shift;
  const std::int16_t* source;
  Lookahead lookahead;
  RowSink sink;
};

// Pixels of `slots` interleaved samples, to or from a row of floats for each slot.
struct PixelLayout {
  SampleType type = SampleType::u8;
  int slots = 1;
  int shift = 0;
};

// A stored sample is clamp(value + thresholds[x % 8], low, high) * gain + offset, truncated.
struct PackSlot {
  const float* row = nullptr;
  std::array<float, 24> thresholds{};  // Repeating, so that a vector may start anywhere.
  float low = 0;
  float high = 0;
  float gain = 1;
  float offset = 0;
};

struct FloatSums {
  std::array<const float*, rows_per_sum> rows;
  const float* weights;
  int count;
  int samples;
  float offset;
  float* result;
  float* lost;  // If not null, adds to `result`, and keeps here what rounding would lose.
};

struct FloatTaps {
  const std::int32_t* first;  // Padded to a multiple of 4 samples, as are `weights` and `count`.
  const float* weights;
  int count;
  int samples;
};

// The bitwise AND and OR of a row's groups of eight bytes, the last of which may be short.
struct CommonBits {
  std::uint64_t all = ~std::uint64_t{0};
  std::uint64_t any = 0;
};

struct Transposition {
  const std::uint8_t* source;
  std::ptrdiff_t source_stride;
  std::uint8_t* target;
  std::ptrdiff_t target_stride;
  int columns;  // Of the source.
  int rows;
  int cell_bytes;
  int target_step;
};

struct RowKernels {
  std::string name;
  std::int64_t target = 0;

  // Of the fixed-point kernels, which are null, with sizes of 0, where there are no vectors.
  int vector_bytes = 0;
  int window_bytes = 0;
  void (*pick)(const PickRow&) = nullptr;
  void (*two_tap)(const TwoTapRow&) = nullptr;
  void (*sum_columns)(const ColumnSums&) = nullptr;
  void (*many_tap)(const ManyTapRow&) = nullptr;

  // Slots whose row is null are skipped.
  void (*unpack)(PixelLayout, const void* source, int pixels, float* const* rows) = nullptr;
  void (*pack)(PixelLayout, const PackSlot* slots, int pixels, std::uint8_t* target) = nullptr;
  void (*transpose)(const Transposition&) = nullptr;
  CommonBits (*common_bits)(const std::uint8_t* row, int bytes) = nullptr;

  void (*sum_rows)(const FloatSums&) = nullptr;
  void (*filter_row)(const FloatTaps&, const float* source, float* result) = nullptr;
  void (*multiply)(float* row, const float* factors, int samples) = nullptr;
  bool (*any_below)(const float* row, float floor, int samples) = nullptr;
  // row / divisors, or `otherwise` where the divisor is below `floor`.
  void (*divide)(float* row, const float* divisors, float floor, const float* otherwise,
                 int samples) = nullptr;
  void (*decode)(const TransferCurve&, float* row, int samples) = nullptr;
  void (*encode)(const TransferCurve&, float* row, int samples) = nullptr;
};

// One set for each instruction set that this processor runs, best first.
const std::vector<RowKernels>& all_row_kernels();

}  // namespace zescale::cpu
