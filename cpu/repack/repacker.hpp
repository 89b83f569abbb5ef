// Makes a row from the bytes of source rows, where their pattern repeats.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "core/job.hpp"
#include "cpu/simd/row_kernels.hpp"

namespace zescale::cpu {

struct SourceByte {
  int plane = -1;  // None: the byte is 0.
  int offset = 0;
};

// A row that is gathered in cells, such as pixels. All cells are treated alike.
struct GatherSpec {
  int cell_bytes = 0;  // As gathered, so two for each sample where the kernel takes words.
  int cells = 0;
  // Where a gathered byte comes from. It is asked for some cells past the end too.
  std::function<SourceByte(int cell, int byte)> source;
  std::array<int, max_planes> row_bytes{};  // Of the source.
};

// Fills in the parts of `tables`, and returns the gathered bytes in each block: as many whole cells
// as the parts can reach. Null if the pattern does not repeat, or needs too many parts.
std::optional<int> find_parts(const GatherSpec& spec, Repacking& tables);

// Sets the first lanes of each block of `table` to `value(lane)`, and leaves the rest.
template <typename Table, typename Value>
void fill_blocks(Table& table, int lanes, Value value) {
  for (int lane = 0; lane < lanes; ++lane) {
    table[lane] = table[table.size() / 2 + lane] =
        static_cast<typename Table::value_type>(value(lane));
  }
}

// Runs finished tables over rows, and touches nothing past their ends.
class Repacker {
 public:
  using Sources = std::array<const std::uint8_t*, max_planes>;

  struct Row {
    std::array<Sources, 2> sources;  // By plane. The second are read only with `eighths`.
    int eighths;
    const RepackedRow::Offsets* offsets;   // Null for none.
    std::array<std::uint8_t*, 2> targets;  // The second is null unless the tables split.
  };

  // Source bytes past `row_bytes` read as `filler`.
  Repacker(const RowKernels& kernels, const Repacking& tables,
           const std::array<int, max_planes>& row_bytes, int target_bytes, std::uint8_t filler);

  // Whether rows with these strides follow each other as the steps of one row do.
  [[nodiscard]] bool joins(const SourceFrame& source, std::ptrdiff_t target_stride) const;
  // Returns what the kernel does. Several `rows` must join. Any thread may call it at any time.
  [[nodiscard]] std::uint32_t make(const Row& row, int rows = 1) const;

 private:
  [[nodiscard]] std::optional<Repacking> moved_inside(int step) const;
  [[nodiscard]] std::uint32_t make_end(const RepackedRow& row) const;

  Repacking tables_;
  Repacking end_tables_;  // For copies of the windows of the last steps.
  // For as many of the last steps as need no copies: each one's own, with windows inside the row.
  std::vector<Repacking> moved_tables_;
  std::array<ConversionKernels::RepackLoop, 2> loops_{};  // For one source row and for two.
  std::array<ConversionKernels::RepackLoop, 2> end_loops_{};
  std::array<int, max_planes> row_bytes_;
  int target_bytes_;
  std::uint8_t filler_;
  int steps_;
  int whole_steps_;  // Those that stay inside every row.
};

}  // namespace zescale::cpu
