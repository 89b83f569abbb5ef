// Rows into columns.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/transpose.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cstring>

#include "cpu/simd/dispatch.hpp"

HWY_BEFORE_NAMESPACE();
namespace zescale::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The part of the source from (`left`, `top`) to (`right`, `bottom`). `Bytes` is a cell's size.
template <int Bytes>
void move_cells(const Transposition& job, int left, int top, int right, int bottom) {
  for (int x = left; x < right; ++x) {
    const std::uint8_t* from = job.source + top * job.source_stride + x * Bytes;
    std::uint8_t* to = job.target + x * job.target_stride + top * job.target_step;
    const std::ptrdiff_t stride = job.source_stride;
    const int step = job.target_step;
    for (int y = top; y < bottom; ++y, from += stride, to += step) std::memcpy(to, from, Bytes);
  }
}

#if HWY_TARGET != HWY_SCALAR
// Interleaving the two halves of a square's rows, once for each bit of its side, transposes it.
template <typename Cell>
HWY_INLINE void move_square(const std::uint8_t* from, std::ptrdiff_t from_stride, std::uint8_t* to,
                            std::ptrdiff_t to_stride) {
  constexpr int side = 16 / sizeof(Cell);
  const hn::Full128<std::uint8_t> bytes;
  const hn::Full128<Cell> cells;
  // Without the braces, std::array gets a constructor that lacks the target's attributes.
  std::array<hn::Vec<decltype(cells)>, side> rows{};
  for (int y = 0; y < side; ++y) rows[y] = BitCast(cells, LoadU(bytes, from + y * from_stride));
#pragma GCC unroll 4
  for (int bit = 1; bit < side; bit *= 2) {
    const auto before = rows;
    for (int y = 0; y < side / 2; ++y) {
      rows[2 * y] = InterleaveLower(cells, before[y], before[y + side / 2]);
      rows[2 * y + 1] = InterleaveUpper(cells, before[y], before[y + side / 2]);
    }
  }
  for (int y = 0; y < side; ++y) StoreU(BitCast(bytes, rows[y]), bytes, to + y * to_stride);
}
#endif

template <typename Cell>
void move_squares(const Transposition& shared_job) {
  const Transposition job = shared_job;  // Stores cannot change a local copy.
  constexpr int bytes = sizeof(Cell);
  int columns = 0;
  int rows = 0;
#if HWY_TARGET != HWY_SCALAR
  if (job.target_step == bytes) {
    constexpr int side = 16 / bytes;
    columns = job.columns / side * side;
    rows = job.rows / side * side;
    for (int x = 0; x < columns; x += side) {
      for (int y = 0; y < rows; y += side) {
        move_square<Cell>(job.source + y * job.source_stride + x * bytes, job.source_stride,
                          job.target + x * job.target_stride + y * bytes, job.target_stride);
      }
    }
  }
#endif
  move_cells<bytes>(job, 0, rows, columns, job.rows);
  move_cells<bytes>(job, columns, 0, job.columns, job.rows);
}

void transpose(const Transposition& job) {
  switch (job.cell_bytes) {
    case 1:
      return move_squares<std::uint8_t>(job);
    case 2:
      return move_squares<std::uint16_t>(job);
    case 4:
      return move_squares<std::uint32_t>(job);
    case 8:
      return move_squares<std::uint64_t>(job);
    case 3:
      return move_cells<3>(job, 0, 0, job.columns, job.rows);
    case 6:
      return move_cells<6>(job, 0, 0, job.columns, job.rows);
    default:
      return move_cells<12>(job, 0, 0, job.columns, job.rows);
  }
}

void add_transpose_for_target(RowKernels& kernels) { kernels.transpose = transpose; }

}  // namespace
}  // namespace zescale::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
ZESCALE_EXPORT_KERNELS(add_transpose)
#endif
