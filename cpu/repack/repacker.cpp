#include "cpu/repack/repacker.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <span>
#include <vector>

namespace zescale::cpu {
namespace {

constexpr int block = Repacking::block;
// The most that a part may advance in a step, which bounds the copies of a row's end.
constexpr int most_advance = 256;

// The gathered bytes of a row, and of the cells that complete its first two steps.
class GatheredRow {
 public:
  explicit GatheredRow(const GatherSpec& spec) : spec_(spec) {}

  [[nodiscard]] SourceByte operator[](int index) const {
    return spec_.source(index / spec_.cell_bytes, index % spec_.cell_bytes);
  }

  // How far each plane's bytes move from one step to the next, if they all do so alike.
  [[nodiscard]] std::optional<std::array<int, max_planes>> advances(int step) const {
    std::array<int, max_planes> advances{};
    for (int index = 0; index < std::max(spec_.cells * spec_.cell_bytes - step, step); ++index) {
      const SourceByte now = (*this)[index];
      const SourceByte next = (*this)[index + step];
      if (now.plane != next.plane) return std::nullopt;
      if (now.plane < 0) continue;
      int& advance = advances[now.plane];
      if (advance == 0) advance = next.offset - now.offset;
      if (advance <= 0 || advance > most_advance || advance != next.offset - now.offset) {
        return std::nullopt;
      }
    }
    return advances;
  }

 private:
  const GatherSpec& spec_;
};

// Covers the first step's bytes of one plane with windows.
bool add_parts(const GatheredRow& row, int used, int plane, int advance, Repacking& tables) {
  std::vector<int> left(Repacking::step, INT_MAX);  // Offsets that no part has yet.
  int end = 0;
  for (int index = 0; index < 2 * used; ++index) {
    const SourceByte byte = row[index];
    if (byte.plane != plane) continue;
    left[index / used * block + index % used] = byte.offset;
    end = std::max(end, byte.offset + 1);
  }
  // Windows that begin with a whole pixel, or with the row, can lie end to end.
  const int grain = advance % Repacking::step == 0 ? 4 : 1;
  end += (grain - end % grain) % grain;
  while (std::ranges::min(left) != INT_MAX) {
    if (tables.part_count == Repacking::most_parts) return false;
    Repacking::Part& part = tables.parts[tables.part_count++];
    part = {.plane = plane, .advance = advance};
    for (int half = 0; half < 2; ++half) {
      const std::span offsets =
          std::span(left).subspan(static_cast<std::size_t>(half) * block, block);
      // A window that ends with its step lets the last step end with the row.
      const int lowest = std::ranges::min(offsets);
      const int window = std::min(lowest - lowest % grain, std::max(end - block, 0));
      part.windows[half] = window;
      for (int i = 0; i < block; ++i) {
        const bool inside = offsets[i] - window < block;
        part.shuffle[half * block + i] =
            inside ? static_cast<std::uint8_t>(offsets[i] - window) : Repacking::no_byte;
        if (inside) offsets[i] = INT_MAX;
      }
    }
  }
  return true;
}

Repacking::Layout layout_of(const Repacking& tables) {
  const int count = tables.part_count;
  const Repacking::Part& first = tables.parts[0];
  bool dense = first.advance == count * Repacking::step;
  bool shared = true;
  for (int i = 0; i < count; ++i) {
    const Repacking::Part& part = tables.parts[i];
    const int start = first.windows[0] + i * block;
    dense = dense && part.plane == first.plane &&
            part.windows == std::array{start, start + count * block};
    shared = shared && part.windows[0] == part.windows[1];
  }
  if (dense) return Repacking::Layout::dense;
  return shared ? Repacking::Layout::shared : Repacking::Layout::any;
}

// Whether `count` bytes of each block of the part, from `first` on, are `source(0)` and so on.
template <typename Source>
bool takes(const Repacking::Part& part, int first, int count, Source source) {
  for (int i = 0; i < count; ++i) {
    if (part.shuffle[first + i] != source(i) || part.shuffle[block + first + i] != source(i)) {
      return false;
    }
  }
  return true;
}

bool interleaves(const Repacking& tables) {
  if (tables.layout != Repacking::Layout::shared || tables.part_count != 3) return false;
  const Repacking::Part& first = tables.parts[0];
  const int parity = first.shuffle[0] == 0 ? 0 : 1;
  for (int i = 0; i < Repacking::step; ++i) {
    const bool is_first = i % 2 == parity;
    if (first.shuffle[i] != (is_first ? i / 2 : Repacking::no_byte)) return false;
    for (const Repacking::Part& part : std::span(tables.parts).subspan(1, 2)) {
      if (part.advance != block / 2) return false;
      if (part.shuffle[i] != Repacking::no_byte && part.shuffle[i] >= part.advance) return false;
    }
  }
  return first.advance == block;
}

Repacking::Shortcut shortcut_of(const Repacking& tables) {
  using enum Repacking::Shortcut;
  const auto all_are = [](const auto& table, int value) {
    return std::ranges::count(table, value) == std::ssize(table);
  };
  if (tables.splits || tables.target_block != tables.stored_block() || !all_are(tables.set, 0)) {
    return none;
  }
  const Repacking::Part& first = tables.parts[0];
  const Repacking::Part& second = tables.parts[1];
  const int dense_parts = tables.layout == Repacking::Layout::dense ? tables.part_count : 0;
  if (tables.kind == Repacking::Kind::bytes) {
    const bool in_order = dense_parts == 1 && takes(first, 0, block, std::identity());
    const bool shifts = all_are(tables.gains, 1 << Repacking::value_bits);
    const bool is_deep = tables.raise[0] < 1 << 8 && all_are(tables.raise, tables.raise[0]);
    return in_order && shifts && is_deep ? top_bits : none;
  }
  if (tables.kind != Repacking::Kind::shuffle || !all_are(tables.kept, 0xff)) return none;
  if (interleaves(tables)) return interleaved;
  constexpr int half = block / 2;
  const auto pattern = [&tables](int i) { return tables.parts[0].shuffle[i]; };
  const auto nothing = [](int) { return Repacking::no_byte; };
  return dense_parts == 2 && takes(first, 0, half, pattern) && takes(first, half, half, nothing) &&
                 takes(second, 0, half, nothing) && takes(second, half, half, pattern)
             ? halves
             : none;
}

int reach(const Repacking::Part& part) { return std::ranges::max(part.windows) + block; }

// Of steps that each touch `reach` bytes from `advance` further on, those that stay in `bytes`.
int steps_within(int bytes, int reach, int advance) {
  return bytes < reach ? 0 : (bytes - reach) / advance + 1;
}

}  // namespace

std::optional<int> find_parts(const GatherSpec& spec, Repacking& tables) {
  const GatheredRow row(spec);
  std::optional<int> best;
  Repacking tried = tables;
  for (int used = block / spec.cell_bytes * spec.cell_bytes; used > 0; used -= spec.cell_bytes) {
    // Blocks that are mostly empty are slower than tables for the whole row.
    if (used < block / 3) break;
    const auto advances = row.advances(2 * used);
    tried.part_count = 0;
    bool fits = advances.has_value();
    for (int plane = 0; fits && plane < max_planes; ++plane) {
      fits = add_parts(row, used, plane, (*advances)[plane], tried);
    }
    if (!fits || tried.part_count == 0) continue;
    // A block costs its parts and a store, so one with fewer cells may be the quicker.
    if (!best || (tried.part_count + 1) * *best < (tables.part_count + 1) * used) {
      tables = tried;
      best = used;
    }
    if (best == block || tables.part_count == 1) break;
  }
  return best;
}

Repacker::Repacker(const RowKernels& kernels, const Repacking& tables,
                   const std::array<int, max_planes>& row_bytes, int target_bytes,
                   std::uint8_t filler)
    : tables_(tables),
      end_tables_(tables),
      row_bytes_(row_bytes),
      target_bytes_(target_bytes),
      filler_(filler),
      steps_((target_bytes - 1) / (2 * tables.target_block) + 1),
      whole_steps_(steps_within(target_bytes, tables.target_block + tables.stored_block(),
                                2 * tables.target_block)) {
  tables_.layout = layout_of(tables);
  tables_.shortcut = shortcut_of(tables_);
  const bool in_pairs = tables_.shortcut == Repacking::Shortcut::interleaved;
  for (int i = 0; i < tables.part_count; ++i) {
    const Repacking::Part& part = tables.parts[i];
    const int together = in_pairs && i > 0 ? 2 : 1;  // Steps that one window serves.
    const int windows = steps_within(row_bytes[part.plane], reach(part), together * part.advance);
    whole_steps_ = std::min(whole_steps_, together * windows);
    end_tables_.parts[i].windows = {0, block};
    end_tables_.parts[i].advance = 0;
  }
  if (in_pairs) whole_steps_ -= whole_steps_ % 2;
  for (int step = whole_steps_; step < steps_; ++step) {
    const std::optional<Repacking> moved = moved_inside(step);
    if (!moved) break;
    moved_tables_.push_back(*moved);
  }
  for (int i = 0; i < 2; ++i) {
    loops_[i] = kernels.conversion.repack_loop(tables_, i + 1);
    end_loops_[i] = kernels.conversion.repack_loop(end_tables_, i + 1);
  }
}

// Null if a row is shorter than a window, or the step takes filler that a shuffle cannot give.
std::optional<Repacking> Repacker::moved_inside(int step) const {
  Repacking moved = tables_;
  for (Repacking::Part& part : std::span(moved.parts).first(moved.part_count)) {
    for (int half = 0; half < 2; ++half) {
      const int from = part.windows[half] + step * part.advance;
      part.windows[half] = std::min(from, row_bytes_[part.plane] - block);
      if (part.windows[half] < 0) return std::nullopt;
      for (int i = half * block; i < (half + 1) * block; ++i) {
        if (part.shuffle[i] == Repacking::no_byte) continue;
        const int index = part.shuffle[i] + from - part.windows[half];
        if (index >= block && filler_ != 0) return std::nullopt;
        part.shuffle[i] = index < block ? static_cast<std::uint8_t>(index) : Repacking::no_byte;
      }
    }
  }
  return moved;
}

bool Repacker::joins(const SourceFrame& source, std::ptrdiff_t target_stride) const {
  const std::ptrdiff_t steps = steps_;
  const auto follows_on = [&](const Repacking::Part& part) {
    return source[part.plane].stride == steps * part.advance;
  };
  return whole_steps_ == steps_ && target_stride == steps * 2 * tables_.target_block &&
         std::ranges::all_of(std::span(tables_.parts).first(tables_.part_count), follows_on);
}

std::uint32_t Repacker::make(const Row& row, int rows) const {
  static constexpr RepackedRow::Offsets no_offsets{};
  const int second = row.eighths != 0 ? 1 : 0;
  const auto sources = [&](int y) {
    const auto& parts = tables_.parts;
    const Sources& rows = row.sources[y];
    return std::array{rows[parts[0].plane], rows[parts[1].plane], rows[parts[2].plane],
                      rows[parts[3].plane]};
  };
  const RepackedRow work{{sources(0), sources(second)},
                         row.eighths,
                         row.offsets != nullptr ? row.offsets : &no_offsets,
                         0,
                         whole_steps_ * rows,
                         row.targets};
  const std::uint32_t common = whole_steps_ > 0 ? loops_[second](tables_, work) : ~0U;
  return whole_steps_ == steps_ ? common : common & make_end(work);
}

std::uint32_t Repacker::make_end(const RepackedRow& row) const {
  using Copy = Repacking::Table<std::uint8_t>;
  std::array<std::array<Copy, Repacking::most_parts>, 2> copies;
  std::array<Copy, 2> made;
  RepackedRow step = row;
  step.steps = 1;
  std::uint32_t common = ~0U;
  for (step.first_step = whole_steps_; step.first_step < steps_; ++step.first_step) {
    const int index = step.first_step - whole_steps_;
    const bool is_moved = index < std::ssize(moved_tables_);
    for (int i = 0; !is_moved && i < tables_.part_count; ++i) {
      const Repacking::Part& part = tables_.parts[i];
      for (int y = 0; y < (row.eighths != 0 ? 2 : 1); ++y) {
        Copy& copy = copies[y][i];
        copy.fill(filler_);
        for (std::size_t half = 0; half < 2; ++half) {
          const int from = part.windows[half] + step.first_step * part.advance;
          const int bytes = std::min(row_bytes_[part.plane] - from, block);
          if (bytes > 0) std::memcpy(&copy[half * block], row.sources[y][i] + from, bytes);
        }
        step.sources[y][i] = step.sources[1][i] = copy.data();
      }
    }
    const int at = step.first_step * 2 * tables_.target_block;
    const bool fits = at + tables_.target_block + tables_.stored_block() <= target_bytes_;
    const int targets = tables_.splits ? 2 : 1;
    for (int i = 0; i < targets; ++i) step.targets[i] = fits ? row.targets[i] + at : made[i].data();
    common &=
        end_loops_[row.eighths != 0 ? 1 : 0](is_moved ? moved_tables_[index] : end_tables_, step);
    for (int i = 0; !fits && i < targets; ++i) {
      std::memcpy(row.targets[i] + at, made[i].data(),
                  std::min(target_bytes_ - at, 2 * tables_.target_block));
    }
  }
  return common;
}

}  // namespace zescale::cpu
