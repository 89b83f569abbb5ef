#include "gpu/compile/fused_parts.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>

#include "core/resampling/sampling.hpp"
#include "gpu/compile/terms.hpp"

namespace zescale::gpu {
namespace {

constexpr int quad = kernels::quad_size;

std::int64_t fixed_point(std::int64_t numerator, std::int64_t denominator) {
  constexpr double one = std::int64_t{1} << kernels::position_bits;
  return std::llround(static_cast<double>(numerator) / static_cast<double>(denominator) * one);
}

// `origin` is the first uploaded sample.
void set_positions(kernels::PlaneRead& read, int index, const Axis& axis, int origin) {
  const int first = axis.first - origin + (axis.mirrored ? axis.count - 1 : 0);
  const int direction = axis.mirrored ? -1 : 1;
  read.start[index] = fixed_point(first, 1) + direction * fixed_point(axis.start, axis.scale);
  read.step[index] = direction * fixed_point(axis.step, axis.scale);
}

// `origin` as above. Weights are multiplied by `scale`.
kernels::QuadTable write_table(Taps taps, int origin, float scale, const Table& table,
                               std::span<std::uint8_t> parameters, std::size_t tables_at) {
  table.check_room(taps.weights.size());
  for (std::int32_t& first : taps.first) first -= origin;
  for (float& weight : taps.weights) weight *= scale;
  const auto write = [&](std::size_t offset, const auto& values) {
    std::memcpy(&parameters[tables_at + offset], values.data(), std::span(values).size_bytes());
    return static_cast<kernels::uint>(tables_at + offset);
  };
  return {write(table.firsts_at, taps.first), write(table.weights_at, taps.weights), taps.count};
}

// The most source pixels of a row that any patch reads.
int widest_run(const kernels::Part& part, const Taps& across) {
  const int low = part.origin[0];
  const int high = low + part.size[0] - 1;
  const auto first = [&](int x) {
    return across.first[std::clamp(x, low, high) / quad - low / quad];
  };
  int most = 0;
  for (int x = low - low % part.patch_width; x <= high; x += part.patch_width) {
    most = std::max(most, std::abs(first(x + part.patch_width - 1) - first(x)));
  }
  return most + across.count;
}

}  // namespace

std::vector<QuadTaps> stage_taps(const Plan& plan, const Output& output, const FusedStage& stage,
                                 const Placement& placement, Field field) {
  const Rect picture = channel_rect(output.frame.format.channels[stage.lead], placement.picture);
  const kernels::int2 origin = along_source(output, picture.x, picture.y);
  std::vector<QuadTaps> taps;
  for (int r = 0; r < stage.part.read_count; ++r) {
    if (r > 0 && stage.source_leads[r] == stage.source_leads[r - 1]) {
      taps.push_back(taps.back());
      continue;
    }
    const Sampling at = sampling(plan, output, placement, field, stage.source_leads[r], stage.lead);
    taps.push_back({quad_taps(at.x, output.filter, origin[0] % quad),
                    quad_taps(at.y, output.filter, origin[1] % quad)});
  }
  return taps;
}

void fit_runs(kernels::Part& part, const std::vector<QuadTaps>& taps) {
  constexpr int least_columns = 16;
  // A run starts on a multiple of four samples.
  const auto slack = [&](int r) { return part.reads[r].pixel_step % quad == 0 ? 0 : quad - 1; };
  std::array<int, channel_count> pixels{};
  std::array<std::int64_t, channel_count> needs{};
  for (int r = 0; r < part.read_count; ++r) {
    pixels[r] = widest_run(part, taps[r][0]);
    needs[r] = (pixels[r] * part.reads[r].pixel_step + slack(r) + quad - 1) / quad * quad;
  }
  const std::int64_t total = std::accumulate(needs.begin(), needs.end(), std::int64_t{0});
  const int spare = kernels::sum_columns - least_columns * part.read_count;
  part.runs = 1;
  for (int r = 0, column = 0; r < part.read_count; ++r) {
    const auto columns = static_cast<int>(
        total <= kernels::sum_columns ? needs[r]
                                      : least_columns + spare * needs[r] / total / quad * quad);
    kernels::PlaneRead& read = part.reads[r];
    read.first_column = column;
    read.run_pixels = (columns - slack(r)) / read.pixel_step;
    part.runs = std::max(part.runs, (pixels[r] + read.run_pixels - 1) / read.run_pixels);
    column += columns;
  }
}

void set_picture(kernels::Part& part, const FusedStage& stage, const Output& output,
                 const Rect& picture) {
  const Rect samples = channel_rect(output.frame.format.channels[stage.lead], picture);
  part.origin = along_source(output, samples.x, samples.y);
  part.size = along_source(output, samples.width, samples.height);
  for (int u = 0; u < part.unit_count; ++u) {
    const Rect own = channel_rect(stage.unit_channels[u], picture);
    part.units[u].low = {{own.x, own.y}};
    part.units[u].high = {{own.right(), own.bottom()}};
  }
}

std::vector<kernels::Part> sampled_parts(const Plan& plan, const Output& output,
                                         const FusedStages& fused, const Rect& uploaded,
                                         const Placement& placement, Field field,
                                         std::span<std::uint8_t> parameters,
                                         std::size_t tables_at) {
  std::vector<kernels::Part> parts;
  for (const FusedStage& stage : fused.stages) {
    kernels::Part& part = parts.emplace_back(stage.part);
    set_picture(part, stage, output, placement.picture);
    std::vector<QuadTaps> taps;
    if (fused.has_tables) {
      taps = stage_taps(plan, output, stage, placement, field);
      fit_runs(part, taps);
    }
    for (int r = 0; r < part.read_count; ++r) {
      kernels::PlaneRead& read = part.reads[r];
      const int lead = stage.source_leads[r];
      const Sampling at = sampling(plan, output, placement, field, lead, stage.lead);
      const Rect area = channel_rect(plan.input.format.channels[lead], uploaded);
      std::tie(read.low, read.high) = readable_samples(at, area);
      set_positions(read, 0, at.x, area.x);
      set_positions(read, 1, at.y, area.y);
      read.copied = at.x.is_copy() && at.y.is_copy();
      if (!fused.has_tables) continue;
      read.across =
          write_table(std::move(taps[r][0]), area.x, 1, stage.tables[r][0], parameters, tables_at);
      read.down = write_table(std::move(taps[r][1]), area.y, WEIGHT_SCALE, stage.tables[r][1],
                              parameters, tables_at);
    }
  }
  return parts;
}

void set_item(kernels::Part& part, const FusedStage& stage, const Output& output, const Item& item,
              const Layout& source) {
  part.source_picture = item.input;
  for (int r = 0; r < part.read_count; ++r) {
    const PlaneLayout& plane = source.planes[stage.source_planes[r]];
    kernels::PlaneRead& read = part.reads[r];
    read.offset = plane.offset;
    read.pitch = static_cast<std::int32_t>(plane.pitch);
    read.aligned = (plane.offset | plane.pitch) % (std::size_t{quad} * part.sample_bytes) == 0;
  }
  const auto border = written_border(output, item.border_color);
  for (int f = 0; f < channel_count; ++f) part.borders[f] += border[stage.channels[f]];
}

void set_target(kernels::Part& part, const FusedStage& stage, const Layout& target, int picture) {
  for (int u = 0; u < part.unit_count; ++u) {
    const PlaneLayout& plane = target.planes[stage.unit_channels[u].plane];
    kernels::StoreUnit& unit = part.units[u];
    unit.offset += plane.offset + picture * target.picture_stride;
    unit.pitch = static_cast<std::int32_t>(plane.pitch);
    const auto is_aligned = [&](int bytes) { return (unit.offset | plane.pitch) % bytes == 0; };
    // A quad of three-byte pixels is three words.
    const int vector_bytes = unit.bytes == 3 ? quad : quad * unit.bytes;
    if (unit.step == unit.bytes && is_aligned(vector_bytes)) {
      unit.stores = kernels::store_quads;
    } else if (unit.bytes != 3 && is_aligned(unit.bytes)) {
      unit.stores = kernels::store_pixels;
    }
    if (unit.stores != kernels::store_quads) part.store_path = kernels::path_any;
  }
}

}  // namespace zescale::gpu
